import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { BIN, runCommand, scratchFolder } from "../support/command-process.ts";
import { closeAgents, serveAgent } from "../support/http-agent.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();
afterEach(closeAgents);

test("--help lists the commands and the exit codes", async () => {
  const { code, stdout } = await runCommand(["--help"]);
  expect(code).toBe(0);
  for (const word of ["serve", "call", "card", "run", "chat", "studio", "Exit codes"]) expect(stdout).toContain(word);
});

test.each([
  [["sevre"], "Did you mean serve?"],
  [["serve", "agent.json", "--port", "80a"], "0 to 65535"],
  [["call", "URL"], "nothing to send"],
  [["card", "URL", "--header", "hunter2"], "'Name: value'"],
])("a mistake in the arguments exits with 2: %j", async (args, message) => {
  const { url } = await serveAgent();
  const { code, stdout, stderr } = await runCommand(args.map((word) => (word === "URL" ? url : word)));
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("hunter2");
});

/** Runs a copy of the command in a package with no build, on a Node that reports this version. */
async function unbuiltOn(version: string): Promise<string> {
  const folder = await keep(scratchFolder());
  folder.write("package.json", {
    name: "@workglow/a2a",
    type: "module",
    exports: { "./util": "./dist/util/index.js" },
  });
  mkdirSync(join(folder.path, "bin"));
  cpSync(BIN, join(folder.path, "bin/workglow-a2a.js"));
  const main = folder.write(
    "main.js",
    `Object.defineProperty(process.versions, "node", { value: "${version}" }); await import("./bin/workglow-a2a.js");`,
  );
  const { status, stderr } = spawnSync("node", [main], { encoding: "utf8" });
  return `${status}: ${stderr}`;
}

test("too old a Node, and a missing build, each say what to do", async () => {
  expect(await unbuiltOn("22.12.0")).toMatch(/^1: .*Node 22\.12\.0\. Install Node 22\.19/);
  expect(await unbuiltOn("24.0.0")).toMatch(/^1: .*not built.*scripts.build\.js/);
});
