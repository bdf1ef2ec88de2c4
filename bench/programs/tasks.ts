// The Workglow tasks that the saved agents run.
import { setTimeout as sleep } from "node:timers/promises";
import { type StreamEvent, Task, TaskRegistry } from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";

type Input = { prompt: string };
type Output = { text: string };

const INPUT: DataPortSchema = { type: "object", properties: { prompt: { type: "string" } }, required: ["prompt"] };
const OUTPUT: DataPortSchema = { type: "object", properties: { text: { type: "string" } } };
const STREAMED: DataPortSchema = { type: "object", properties: { text: { type: "string", "x-stream": "append" } } };

/** Far longer than the first token should take, so a hop that held tokens back until the end would show. */
const PAUSE_MS = 25;

class EchoTask extends Task<Input, Output> {
  static override type = "EchoTask";
  static override inputSchema = (): DataPortSchema => INPUT;
  static override outputSchema = (): DataPortSchema => OUTPUT;

  override async execute({ prompt }: Input): Promise<Output> {
    return { text: prompt };
  }
}

/** Writes its prompt at once, and a full stop after a pause. */
class TwoTokenTask extends Task<Input, Output> {
  static override type = "TwoTokenTask";
  static override inputSchema = (): DataPortSchema => INPUT;
  static override outputSchema = (): DataPortSchema => STREAMED;

  async *executeStream({ prompt }: Input): AsyncGenerator<StreamEvent<Output>> {
    yield { type: "text-delta", port: "text", textDelta: prompt };
    await sleep(PAUSE_MS);
    yield { type: "text-delta", port: "text", textDelta: "." };
    yield { type: "finish", data: { text: `${prompt}.` } };
  }
}

TaskRegistry.registerTask(EchoTask);
TaskRegistry.registerTask(TwoTokenTask);
