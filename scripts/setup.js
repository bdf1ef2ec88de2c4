// Installs the dependencies where they are missing or stale, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), "utf8"));

function isInstalled(name, lock) {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(new URL(manifest, root)) && readJson(manifest).version === lock[`node_modules/${name}`].version;
}

const { dependencies, devDependencies } = readJson("package.json");
const lock = readJson("package-lock.json").packages;

if (!Object.keys({ ...dependencies, ...devDependencies }).every((name) => isInstalled(name, lock))) {
  console.error("Installing dependencies…");
  // Engine warnings are noise here: the scripts run on the Bun that this installs.
  const install = spawnSync("npm ci --include=dev --loglevel=error", { cwd: root, shell: true, stdio: [0, 2, 2] });
  process.exit(install.status ?? 1);
}
