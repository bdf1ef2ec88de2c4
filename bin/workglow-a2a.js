#!/usr/bin/env node
// Plain JavaScript with no static import of ours, so that any Node gets far enough to say what it lacks.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

// Workglow's tasks crash on import in older releases.
const OLDEST_NODE = [22, 19];
const ON_BUN = "Or run it on Bun: bunx --bun workglow-a2a";

function refuse(message) {
  console.error(`workglow-a2a: ${message}\n${ON_BUN}`);
  process.exit(1);
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (!process.versions.bun && (major - OLDEST_NODE[0] || minor - OLDEST_NODE[1]) < 0) {
  refuse(`this is Node ${process.versions.node}. Install Node ${OLDEST_NODE.join(".")} or later.`);
}

// The source on Bun and the build on Node: whichever the user's own modules get when they import the package.
const runsSource = import.meta.resolve("@workglow/a2a/util").endsWith(".ts");
const main = new URL(runsSource ? "../src/cli/main.ts" : "../dist/cli/main.js", import.meta.url);
if (!existsSync(main)) {
  const script = fileURLToPath(new URL("../scripts/build.js", import.meta.url));
  refuse(`the package is not built, and Node runs the build. Run: node ${JSON.stringify(script)}`);
}

await import(main.href);
