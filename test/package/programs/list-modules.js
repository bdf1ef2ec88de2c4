// Preloaded: on exit, writes to MODULES_FILE the path of each module that the process has loaded.
import { writeFileSync } from "node:fs";
import module from "node:module";

const loaded = [];
if (!process.versions.bun) {
  module.registerHooks({
    load(url, context, next) {
      loaded.push(url);
      return next(url, context);
    },
  });
}

process.on("exit", () => {
  // On Bun this cache lists ES modules too.
  const cached = Object.keys(module.createRequire(import.meta.url).cache);
  writeFileSync(process.env.MODULES_FILE, [...loaded, ...cached].join("\n"));
});
