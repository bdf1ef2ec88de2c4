// How smoothly the studio's page draws in headless Chromium: `bun bench/studio.ts`.
import { cpus } from "node:os";
import type { Browser, Page } from "playwright-core";
import { launchChromium } from "../test/support/chromium.ts";
import { closeAgents, serveAgent } from "../test/support/http-agent.ts";
import { agentNode, graphOf, openStudio } from "../test/support/studio.ts";
import { StudioPage } from "../test/support/studio-page.ts";

const NODES = 200;
const CHAINS = 10;
const CHUNKS = 10_000;
const DRAG_STEPS = 180;
const ROUNDS = 5;
/** One and a half frames at 60 Hz: a longer gap means that a frame was dropped. */
const DROPPED_MS = 25;

/** The milliseconds between the frames that the page drew during some work. */
async function frameGaps(page: Page, work: () => Promise<void>): Promise<number[]> {
  const recording = await page.evaluateHandle(() => {
    const frames = { times: [] as number[], on: true };
    const note = (time: number): void => void (frames.times.push(time) && frames.on && requestAnimationFrame(note));
    requestAnimationFrame(note);
    return frames;
  });
  await work();
  const times = await recording.evaluate((frames) => Object.assign(frames, { on: false }).times);
  return times.slice(1).map((time, index) => time - (times[index] ?? time));
}

async function measure(
  browser: Browser,
  graph: object,
  rounds: (ui: StudioPage) => Promise<() => Promise<void>>,
): Promise<object> {
  const studio = await openStudio({ "graph.json": graph }, { graph: "graph.json" });
  const ui = await StudioPage.open(browser, studio.url);
  const round = await rounds(ui);
  const gaps: number[] = [];
  const started = performance.now();
  for (let count = 0; count < ROUNDS; count++) gaps.push(...(await frameGaps(ui.page, round)));
  const seconds = (performance.now() - started) / ROUNDS / 1_000;
  await ui.close();
  await studio.close();
  const at = (share: number): number =>
    Number(gaps.toSorted((a, b) => a - b)[Math.floor((gaps.length - 1) * share)]?.toFixed(1));
  const dropped = `${((100 * gaps.filter((gap) => gap > DROPPED_MS).length) / gaps.length).toFixed(1)}%`;
  return {
    frames: gaps.length,
    "median ms": at(0.5),
    "p99 ms": at(0.99),
    "longest ms": at(1),
    dropped,
    "s a round": Number(seconds.toFixed(1)),
  };
}

function chains(): object {
  const tasks = Array.from({ length: NODES }, (_, index) => ({
    id: `n${index}`,
    type: "StringReplaceTask",
    config: { title: `Step ${index}` },
  }));
  return graphOf(tasks, ...tasks.slice(CHAINS).map((_, index) => `n${index}.text > n${index + CHAINS}.text`));
}

/** Drags in a circle, one move a frame, with all the nodes in view. */
function dragging(target: (ui: StudioPage) => Promise<{ x: number; y: number }>) {
  return async (ui: StudioPage) => {
    await ui.wires.nth(NODES - CHAINS - 1).waitFor({ state: "attached" });
    return async () => {
      const { x, y } = await target(ui);
      await ui.page.mouse.move(x, y);
      await ui.page.mouse.down();
      for (let step = 1; step <= DRAG_STEPS; step++) {
        const angle = (2 * Math.PI * step) / DRAG_STEPS;
        await ui.page.mouse.move(x + 90 * Math.sin(angle), y + 90 * (1 - Math.cos(angle)));
      }
      await ui.page.mouse.up();
    };
  };
}

async function middleNode(ui: StudioPage): Promise<{ x: number; y: number }> {
  const { x = 0, y = 0, width = 0 } = (await ui.nodes.nth(NODES / 2 + CHAINS / 2).boundingBox()) ?? {};
  return { x: x + width / 2, y: y + 3 };
}

function streaming(tab: string) {
  return async (ui: StudioPage) => {
    await ui.showTab(tab);
    return async () => {
      await ui.page.keyboard.press("ControlOrMeta+Enter");
      await ui.runIs("Running");
      await ui.runIs("Done");
    };
  };
}

// The pause lets the chunks arrive as a fast stream does, and not as one block.
const agent = await serveAgent({ token: null }, async (turn) => {
  for (let count = 0; count < CHUNKS; count++) {
    turn.chunk(`word${count} `);
    if (count % 50 === 0) await new Promise((resolve) => setTimeout(resolve, 5));
  }
});
const stream = graphOf([agentNode("stream", agent.cardUrl, "go")]);
const browser = await launchChromium();
console.log(`Chromium ${browser.version()}, no GPU, on ${cpus().length} × ${cpus()[0]?.model}; ${ROUNDS} rounds each`);
console.table({
  [`drag one of ${NODES} nodes`]: await measure(browser, chains(), dragging(middleNode)),
  [`pan ${NODES} nodes`]: await measure(
    browser,
    chains(),
    dragging(async () => ({ x: 620, y: 70 })),
  ),
  [`${CHUNKS} chunks, Result open`]: await measure(browser, stream, streaming("Result")),
  [`${CHUNKS} chunks, Calls open`]: await measure(browser, stream, streaming("Calls")),
});
await browser.close();
await closeAgents();
