// Runs on Node the suite that `bun test` runs on Bun.
import { defineConfig } from "vitest/config";

const conditions = ["workglow-a2a-source", "node"];

export default defineConfig({
  ssr: { resolve: { conditions } },
  test: { include: ["test/**/*.test.ts"], testTimeout: 30_000, hookTimeout: 30_000 },
});
