// Installs from npm, into .cache/, the oldest Node that we support and a current one. Run it to print their paths.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(import.meta.url);

export const NODE_VERSIONS = ["22.19.0", "24.21.0"];

const PLATFORM = `${process.platform}-${process.arch}`;
/** What the `node` package's install script would fetch. */
const PACKAGE = PLATFORM === "darwin-arm64" ? `node-bin-${PLATFORM}` : `node-${PLATFORM}`;

/** The path of that Node's program. */
export function fetchNode(version) {
  const folder = join(SCRIPT, `../../.cache/node-${version}`);
  const program = join(folder, "node_modules", PACKAGE, "bin/node");
  if (!existsSync(program)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { [PACKAGE]: version } }));
    execSync("npm install --ignore-scripts --no-audit --no-fund --loglevel=error", { cwd: folder, stdio: [0, 2, 2] });
  }
  const found = execFileSync(program, ["--version"], { encoding: "utf8" }).trim();
  if (found !== `v${version}`) throw new Error(`${program} is ${found}, not ${version}. Delete ${folder}.`);
  return program;
}

if (process.argv[1] === SCRIPT) for (const version of NODE_VERSIONS) console.log(fetchNode(version));
