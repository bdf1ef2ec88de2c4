import { Connection } from "../harness/connection.ts";
import { ratio, report, show, table } from "../harness/figures.ts";
import { costOf, echoTurn, interleave, turnsOn } from "../harness/load.ts";
import type { Program } from "../harness/program.ts";
import type { Run } from "../harness/run.ts";
import { checkChunks, checkStored, messageBody, post } from "../harness/wire.ts";
import { chunksPrompt } from "../programs/script.ts";

export const CHUNKS = 10_000;
/** The SDK takes many seconds for each stream, and its figure hardly varies. */
const MAX_ROUNDS = 3;
/** One of our streams is too short to be charged its share of garbage collection, so a round takes several. */
const STREAMS_A_ROUND = 10;

export interface Streamed {
  /** In milliseconds, both. */
  cpu: number;
  time: number;
  /** The finished task's size as JSON. */
  taskBytes: number;
}

/** The body is only collected, so that reading it takes no time from anything that is being timed. */
async function readStream({ url }: Program, prompt: string): Promise<ArrayBuffer> {
  return (await post(url, messageBody("SendStreamingMessage", prompt))).arrayBuffer();
}

/** One stream, checked along with the task that it leaves. */
export async function stream(server: Program, count: number, pause = 0): Promise<Streamed> {
  const prompt = chunksPrompt(count, pause);
  const { result, cpu, seconds } = await costOf([server], () => readStream(server, prompt));
  const taskId = checkChunks(Buffer.from(result).toString(), count);
  return { cpu: cpu / 1000, time: seconds * 1000, taskBytes: await checkStored(server.url, taskId, prompt, count) };
}

async function meanOfStreams(server: Program, count: number, streams: number): Promise<Omit<Streamed, "taskBytes">> {
  const mean = { cpu: 0, time: 0 };
  for (let index = 0; index < streams; index++) {
    const { cpu, time } = await stream(server, count);
    mean.cpu += cpu / streams;
    mean.time += time / streams;
  }
  return mean;
}

async function warmServers(run: Run): Promise<{ ours: Program; sdk: Program }> {
  const servers = { ours: await run.onBun("ours.ts"), sdk: await run.onBun("sdk-hono.ts") };
  for (const server of Object.values(servers)) {
    await turnsOn([server])(1000);
    await meanOfStreams(server, 200, 100);
  }
  return servers;
}

/** One stream of many chunks, which the executor publishes all at once. */
export async function chunks(run: Run): Promise<void> {
  const { ours, sdk } = await warmServers(run);
  const samples = await interleave(Math.min(run.rounds, MAX_ROUNDS), {
    "Ours, 10,000": () => meanOfStreams(ours, CHUNKS, STREAMS_A_ROUND),
    "Ours, 100,000": () => meanOfStreams(ours, 10 * CHUNKS, STREAMS_A_ROUND),
    "SDK, Hono, 10,000": () => meanOfStreams(sdk, CHUNKS, 1),
  });
  const cpu = (name: keyof typeof samples): number[] => samples[name].map((sample) => sample.cpu);
  table(
    ["", "CPU, ms", "time, ms"],
    Object.entries(samples).map(([name, all]) => [
      name,
      show(all.map(({ cpu }) => cpu)),
      show(all.map(({ time }) => time)),
    ]),
  );
  report("SDK over ours", ratio(cpu("SDK, Hono, 10,000"), cpu("Ours, 10,000")), "×", { atLeast: 100 });
  report("100,000 chunks over 10,000", ratio(cpu("Ours, 100,000"), cpu("Ours, 10,000")), "×", { atMost: 12 });
}

/** The longest that any of one caller's back-to-back turns takes while another's stream is being written. */
async function longestWait(server: Program): Promise<number> {
  const connection = await Connection.open(server.url);
  let isStreaming = true;
  const streamed = readStream(server, chunksPrompt(CHUNKS)).finally(() => {
    isStreaming = false;
  });
  const probe = async (): Promise<number> => {
    let longest = 0;
    while (isStreaming) longest = Math.max(longest, await echoTurn(connection));
    return longest;
  };
  const [body, longest] = await Promise.all([streamed, probe()]);
  connection.close();
  checkChunks(Buffer.from(body).toString(), CHUNKS);
  return longest;
}

/** Another request during that burst. */
export async function burst(run: Run): Promise<void> {
  const { ours, sdk } = await warmServers(run);
  const waits = await interleave(Math.min(run.rounds, MAX_ROUNDS), {
    async ours() {
      let longest = 0;
      for (let index = 0; index < STREAMS_A_ROUND; index++) longest = Math.max(longest, await longestWait(ours));
      return longest;
    },
    sdk: () => longestWait(sdk),
  });
  report("Longest wait on the SDK, Hono", waits.sdk, " ms");
  report(`Longest wait on ours, in ${STREAMS_A_ROUND} bursts`, waits.ours, " ms", { atMost: 50 });
}
