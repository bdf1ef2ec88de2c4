// Bundles the studio's page into dist/studio/page, with the licences of what it bundles. Runs on Bun.
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

process.chdir(join(import.meta.dirname, ".."));
const SOURCE = "src/studio/page";
const OUTPUT = "dist/studio/page";
const BANNER = "/*! The licences of the packages bundled here are in licenses.txt, beside this file. */";

const read = (path) => readFileSync(path, "utf8");
const filesUnder = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

function isStale() {
  const built = statSync(join(OUTPUT, "index.html"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const inputs = [...filesUnder("src/studio"), ...filesUnder("src/util"), "package.json", import.meta.filename];
  return inputs.some((path) => statSync(path).mtimeMs > built);
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(read(join(folder, "package.json")));
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} is bundled into the studio, but states no licence.`);
  return [
    `${name} ${version}${license ? ` (${license})` : ""}`,
    ...files.map((file) => read(join(folder, file)).trim()),
  ].join("\n\n");
}

function notices(metafile) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return `${[...folders]
    .sort()
    .map(noticeOf)
    .join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

/** Through a rename, because tests may build and read the page side by side. */
function write(name, text) {
  const temporary = join(OUTPUT, `${name}.${process.pid}`);
  writeFileSync(temporary, text);
  renameSync(temporary, join(OUTPUT, name));
}

if (!process.argv.includes("--if-stale") || isStale()) {
  const { outputs, metafile } = await Bun.build({
    entrypoints: [join(SOURCE, "main.tsx")],
    naming: "studio.[ext]",
    define: { "process.env.NODE_ENV": '"production"' },
    jsx: { runtime: "automatic", development: false },
    minify: true,
    metafile: true,
  });
  mkdirSync(OUTPUT, { recursive: true });
  for (const output of outputs) write(output.path, `${BANNER}\n${await output.text()}`);
  write("licenses.txt", notices(metafile));
  // The page goes last: its time is what says that the build is whole and fresh.
  for (const name of ["icon.svg", "index.html"]) write(name, read(join(SOURCE, name)));
}
