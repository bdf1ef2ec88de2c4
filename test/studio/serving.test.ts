import { A2AAgentTask } from "@workglow/a2a/tasks";
import { parseDescriptor } from "@workglow/a2a/util";
import { expect, test } from "vitest";
import { apiOf, graphOf, openStudio } from "../support/studio.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();
const listing = { name: "Case changer", description: "Changes case." };
const PORTS = { type: "object", properties: { words: { type: "string" } }, required: ["words"] };

const graphThrough = (type: string) =>
  graphOf(
    [
      { id: "in", type: "InputTask", config: { inputSchema: PORTS, outputSchema: PORTS } },
      { id: "change", type },
      { id: "out", type: "OutputTask" },
    ],
    "in.words > change.text",
    "change.text > out.text",
  );

async function ask({ cardUrl, token }: { cardUrl: string; token: string }): Promise<string> {
  const headers = { Authorization: `Bearer ${token}` };
  return (await new A2AAgentTask({ defaults: { agentUrl: cardUrl, prompt: "Hi" }, headers }).run()).text;
}

test("a graph is served behind a token, and serving it again keeps the URL and the token", async () => {
  const api = await apiOf(await keep(openStudio()));
  const [served] = (await api.call("serve", { graph: graphThrough("StringUpperCaseTask"), listing })).result;
  expect(await ask(served)).toBe("HI");
  await expect(ask({ ...served, token: "wrong" })).rejects.toMatchObject({ status: 401 });
  expect((await api.call("serve", { graph: graphThrough("StringLowerCaseTask"), listing })).result).toEqual([served]);
  expect(await ask(served)).toBe("hi");
});

test("a graph that cannot be served leaves the one that is", async () => {
  const api = await apiOf(await keep(openStudio()));
  const [served] = (await api.call("serve", { graph: graphThrough("StringUpperCaseTask"), listing })).result;
  expect((await api.call("serve", { graph: graphThrough("Odd"), listing })).error).toMatch(/Odd/);
  expect(await ask(served)).toBe("HI");
});

test("closing the studio stops what it serves, and takes the token out of the environment", async () => {
  const studio = await keep(openStudio());
  const [served] = (await (await apiOf(studio)).call("serve", { graph: graphThrough("StringTrimTask"), listing }))
    .result;
  expect(process.env.STUDIO_CASE_CHANGER_TOKEN).toBe(served.token);
  await studio.close();
  expect(process.env.STUDIO_CASE_CHANGER_TOKEN).toBeUndefined();
  await expect(fetch(served.cardUrl)).rejects.toThrow();
});

test("an agent file names the studio's imports from where it lies", async () => {
  const studio = await keep(openStudio({}, { imports: ["tasks/mine.ts"] }));
  await (await apiOf(studio)).call("writeAgent", {
    path: "agents/a.json",
    graph: graphThrough("StringTrimTask"),
    listing,
  });
  expect(parseDescriptor(studio.read("agents/a.json"))).toMatchObject({
    id: "case-changer",
    imports: ["../tasks/mine.ts"],
  });
});
