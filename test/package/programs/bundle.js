// Prints a browser bundle of a module. Runs on Bun, which would quietly stand in for Node built-ins: they are refused.
import { isBuiltin } from "node:module";

const noBuiltIns = {
  name: "no built-ins",
  setup(build) {
    build.onResolve({ filter: /^(?:node:|[a-z_]+(?:\/[a-z]+)?$)/ }, ({ path, importer }) => {
      if (isBuiltin(path)) throw new Error(`${importer} imports ${path}`);
    });
  },
};

const { outputs } = await Bun.build({
  entrypoints: [Bun.argv[2]],
  target: "browser",
  conditions: ["workglow-a2a-source"],
  plugins: [noBuiltIns],
});
await Bun.write(Bun.stdout, outputs[0]);
