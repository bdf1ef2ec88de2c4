import { expect, test } from "vitest";
import { runCommand, scratchFolder } from "../support/command-process.ts";
import { graphOf } from "../support/saved-agent.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();

/** Each act is noted, and those that begin with "flaky" fail once. */
const TASKS = `
import { defineTask } from "@workglow/a2a/tasks";
const input = { type: "object", properties: {}, additionalProperties: true };
const seen = [];
function act(name) {
  const fails = name.startsWith("flaky") && !seen.includes(name);
  seen.push(name);
  if (fails) throw new Error("down");
  return name;
}
defineTask({ type: "Act", input, run: ({ name }) => act(name) });
defineTask({ type: "Seen", input, run: () => seen.join(", ") });
defineTask({ type: "Order", input, async run(_, { step }) {
  const receipt = await step("reserve", () => act("reserve"));
  await step("pack", () => act("flaky pack of " + receipt), { idempotent: true });
} });
`;

test("with no store, a retry repeats no step that has finished, or whose failure a wire took", async () => {
  const config = { extras: { retry: { attempts: 3, delay: 1 } } };
  const act = (name: string) => ({ type: "Act", defaults: { name } });
  const subgraph = graphOf(
    { charge: act("charge"), ship: act("flaky ship"), refund: act("refund"), mail: act("flaky mail") },
    ...["charge.text > ship.a", "ship.[error] > refund.a", "refund.text > mail.a"],
  );
  const graph = graphOf(
    { all: { type: "GraphAsTask", config, subgraph }, order: { type: "Order", config }, seen: "Seen" },
    ...["all.text > order.a", "order.text > seen.a"],
  );
  const folder = await keep(scratchFolder());
  const { stdout } = await runCommand([
    "run",
    folder.write("graph.json", graph),
    "--import",
    folder.write("tasks.js", TASKS),
  ]);
  expect(stdout).toBe(
    "charge, flaky ship, refund, flaky mail, flaky mail, reserve, flaky pack of reserve, flaky pack of reserve\n",
  );
});
