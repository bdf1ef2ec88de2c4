// Builds dist/: the modules that Node runs, their types, and the studio's page. npm runs it on an install from git,
// and before it packs. It needs no more than Node 20.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";

const root = new URL("..", import.meta.url);

// Types are checked by `npm run typecheck`: a mistake in them should not fail an install.
const STEPS = ["tsc -p tsconfig.build.json --noCheck", "bun scripts/build-studio.js"];

// So that the build of a module that has gone is not packed.
rmSync(new URL("dist", root), { recursive: true, force: true });
for (const step of STEPS) {
  // `npm pack --json` owns standard output.
  const { status } = spawnSync(step, { cwd: root, shell: true, stdio: [0, 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
