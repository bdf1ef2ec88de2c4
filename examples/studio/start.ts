// Opens the studio on a copy of an example graph, with the agents that it calls running.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { studio } from "../../src/cli/studio.ts";
import { freeName } from "../../src/studio/graph/graph.ts";
import { startExampleAgents } from "../agents.ts";

const { currency, news } = await startExampleAgents();
// Their ports differ from one start to the next, so the graph names them through the environment.
process.env.CURRENCY_URL = new URL(currency.url).origin;
process.env.NEWS_URL = new URL(news.url).origin;

// Git ignores this folder, so nothing that is saved there changes the checkout.
const folder = join(import.meta.dirname, "../../.cache/studio");
mkdirSync(folder, { recursive: true });
process.chdir(folder);

// Each start opens the example as it ships. A copy that has been changed is kept beside it.
const example = readFileSync(join(import.meta.dirname, "trip-briefing.json"), "utf8");
const isChanged = (name: string): boolean =>
  existsSync(`${name}.json`) && readFileSync(`${name}.json`, "utf8") !== example;
const copy = `${freeName("trip-briefing", isChanged)}.json`;
if (!existsSync(copy)) writeFileSync(copy, example);

await studio(copy, {
  agents: [
    { name: "Currency", url: "${CURRENCY_URL}" },
    { name: "News", url: "${NEWS_URL}" },
  ],
});
