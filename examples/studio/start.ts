// Opens the studio on an example graph, with the agents that it calls running.
import { studio } from "../../src/cli/studio.ts";
import { startExampleAgents } from "../agents.ts";

const { currency, news } = await startExampleAgents();
// Their ports differ from one start to the next, so the graph names them through the environment.
process.env.CURRENCY_URL = new URL(currency.url).origin;
process.env.NEWS_URL = new URL(news.url).origin;

process.chdir(import.meta.dirname);
await studio("trip-briefing.json", {
  agents: [
    { name: "Currency", url: "${CURRENCY_URL}" },
    { name: "News", url: "${NEWS_URL}" },
  ],
});
