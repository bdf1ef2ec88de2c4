// Bundles src/ into the few modules that Node runs, since it is slow to load several hundred small ones. Runs on Bun.
import { isAbsolute, join, resolve } from "node:path";
import { build } from "rolldown";
import manifest from "../package.json" with { type: "json" };

process.chdir(join(import.meta.dirname, ".."));

const exported = Object.values(manifest.exports).flatMap((target) => target["workglow-a2a-source"] ?? []);
const entries = [...exported, "./src/cli/main.ts", "./src/tasks/common-tasks.ts", "./src/tasks/common-tasks.node.ts"];

/** Each of these loads only the modules that it imports. */
const starts = [...exported, ...["main", "card", "call", "runs/list"].map((name) => `./src/cli/${name}.ts`)].map(
  (path) => resolve(path),
);

let importedBy;

/** Modules that the same starts import share a chunk. The bundler would split them further, at every lazy import. */
function chunkOf(id, graph) {
  importedBy ??= starts.map((start) => {
    const ids = new Set([start]);
    for (const each of ids) for (const imported of graph.getModuleInfo(each)?.importedIds ?? []) ids.add(imported);
    return ids;
  });
  const flags = importedBy.map((ids) => Number(ids.has(id)));
  return flags.slice(0, exported.length).includes(1) && !starts.includes(id) ? `shared-${flags.join("")}` : null;
}

// Each module goes into one chunk, so the exports share its classes and its state. No package is bundled.
await build({
  input: Object.fromEntries(entries.map((path) => [path.slice("./src/".length, -".ts".length), path])),
  external: (specifier) => !specifier.startsWith(".") && !isAbsolute(specifier),
  platform: "neutral",
  preserveEntrySignatures: "allow-extension",
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name]-[hash].js",
    // Bun's own bundler renames classes, and users see those names in errors and logs.
    keepNames: true,
    minifyInternalExports: false,
    codeSplitting: { groups: [{ name: chunkOf, debugName: "shared" }], includeDependenciesRecursively: false },
  },
});
