import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { parseDescriptor, parseJsonc } from "@workglow/a2a/util";
import { afterEach, describe, expect, test } from "vitest";
import "../../examples/agents.ts";
import { scratchFolder, startScript } from "../support/command-process.ts";
import { closeAgents } from "../support/http-agent.ts";
import { serveSaved } from "../support/saved-agent.ts";
import { startScriptedModel, transcriptOf } from "../support/scripted-model.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep, setEnv } = useTeardown();
afterEach(closeAgents);

const fileOf = (path: string): Buffer => readFileSync(new URL(`../../examples/${path}`, import.meta.url));

function serveFile(path: string, config?: object) {
  const descriptor = parseDescriptor(parseJsonc(fileOf(path)));
  return serveSaved({
    ...descriptor,
    task: descriptor.task && { ...descriptor.task, ...(config && { config: { ...config } }) },
  });
}

test("npm start's script holds two turns with the currency agent, and exits", async () => {
  const { code, stdout } = await startScript(["examples/start.ts"]).ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/100.00 USD is 90.91 EUR.*100.00 USD is 14,545 JPY/s)]);
});

test("npm run chat's script routes between the two agents", async () => {
  const stdin = "convert 10 EUR to USD\nwhat is in the news?\ndefault\n";
  const { code, stdout } = await startScript(["examples/chat.ts"], { stdin }).ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/11.00 USD.*Which feed.*Harbour ferry/s)]);
});

describe("currency", () => {
  test.each([
    ["Convert 1,100.00 usd into eur", [1100, "USD", "EUR", 1000]],
    ["how many yen is €20?", [20, "EUR", "JPY", 3200]],
    ["1.5k euros in Canadian dollars", [1500, "EUR", "CAD", 2250]],
    ["EUR/GBP", [1, "EUR", "GBP", 0.85]],
    ["10EUR to USD for the trip", [10, "EUR", "USD", 11]],
    [{ amount: 2, from: "eur", to: "INR" }, [2, "EUR", "INR", 184]],
  ])("reads %j", async (request, expected) => {
    const { data } = await (await serveFile("currency/agent.json")).send(request);
    expect([data.amount, data.from, data.to, data.result]).toEqual(expected);
  });

  test.each([
    ["5 USD to XYZ", "unknown_currency"],
    ["1,5 EUR to USD", "unclear_amount"],
    ["-5 EUR to USD", "unclear_amount"],
    ["and in yen?", "unclear_request"],
  ])("does not guess at %j", async (request, code) => {
    expect(await (await serveFile("currency/agent.json")).send(request)).toMatchObject({ state: "FAILED", code });
  });

  test("converts at the host's rates, and logs a file's mistake", async () => {
    const folder = await keep(scratchFolder());
    const agent = await serveFile("currency/agent.json", {
      ratesFile: folder.write("r.json", '\uFEFF{"base":"usd","rates":{"NOK":10,},}'),
    });
    expect((await agent.send("3 USD to NOK")).text).toBe("3.00 USD is 30.00 NOK.");
    folder.write("r.json", { base: "USD", rates: { NOK: "10,5" } });
    expect((await agent.send("3 USD to NOK")).state).toBe("FAILED");
    expect(agent.log.flatMap(Object.values).join()).toMatch(/r\.json.*must be a number.*rates\.NOK/s);
  });
});

describe("news", () => {
  const ATOM = `<?xml version="1.0" encoding="ISO-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Caf\xe9</title>
    <entry><title>Old</title><updated>2026-01-01T00:00:00Z</updated><link href="javascript:x"/></entry>
    <entry><title>New</title><updated>2026-01-02T00:00:00Z</updated><link rel="edit" href="https://a.example/e"/><link href="https://a.example/n"/></entry></feed>`;

  /** Serves the Atom feed at /feed, a page at /page, and redirects /to/URL there. */
  async function serveFeeds() {
    const paths: string[] = [];
    const server = createServer(({ url = "" }, response) => {
      paths.push(url);
      if (url.startsWith("/to/")) response.writeHead(302, { location: decodeURIComponent(url.slice(4)) }).end();
      else response.end(Buffer.from(url === "/feed" ? ATOM : "<html></html>", "latin1"));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    return keep({ host, url: `http://${host}`, paths, close: () => server.close().closeAllConnections() });
  }

  test("asks for a feed, and keeps the first message's topic", async () => {
    const agent = await serveFile("news/agent.json");
    const { state, task } = await agent.send("Any headlines about solar?");
    expect(state).toBe("INPUT_REQUIRED");
    expect((await agent.send("bbc", { taskId: task.id })).status).toMatch(
      /"bbc" is not in the form that it takes\.\n.*Give its URL/,
    );
    const { data } = await agent.send("default", { taskId: task.id });
    expect(data.headlines).toMatchObject([
      { title: "Harbour ferry switches to solar power" },
      { title: "School roofs to get solar panels & rain tanks" },
    ]);
  });

  test("reads the feed that its host names without asking: the bundled one, or a URL", async () => {
    expect((await (await serveFile("news/own-feed.json")).send("news?")).data.headlines).toHaveLength(5);
    const agent = await serveFile("news/own-feed.json", { feed: `${(await serveFeeds()).url}/feed` });
    expect((await agent.send("news?")).text).toBe("Café:\n1. New <https://a.example/n>\n2. Old");
  });

  test("fetches a caller's feed from an allowed host only, redirects included", async () => {
    const [listed, other] = [await serveFeeds(), await serveFeeds()];
    const agent = await serveFile("news/agent.json", { allowedHosts: [listed.host] });
    const via = (target: string) => `${listed.url}/to/${encodeURIComponent(target)}`;
    expect((await agent.send(`Try ${via("/feed")}, please.`)).text).toContain("1. New");
    expect((await agent.send(`${listed.url}/page`)).code).toBe("not_a_feed");
    for (const url of [`${other.url}/feed`, via(`${other.url}/feed`), `http://${listed.host}@${other.host}/feed`]) {
      expect((await agent.send(url)).code).toBe("host_not_allowed");
    }
    expect(other.paths).toEqual([]);
  });
});

test("the researcher's model can call the other examples' tasks", async () => {
  const toolCalls = [
    { name: "CurrencyTask", args: { amount: 300, from: "EUR", to: "JPY" } },
    { name: "NewsTask", args: { prompt: "about otters" } },
  ];
  const llm = await keep(startScriptedModel([{ toolCalls }, "Done."]));
  setEnv({ MODEL: "small", OPENAI_BASE_URL: llm.baseUrl });
  expect((await (await serveFile("researcher/agent.json")).send("Well?")).text).toBe("Done.");
  expect(transcriptOf(llm.requests[1]).join()).toMatch(/48,000 JPY.*Otters seen/s);
});
