import type { A2AAgentInput } from "@workglow/a2a/tasks";
import { expect, test } from "vitest";
import { nodeAt } from "./calling-suite.ts";
import { describePython, PROTOCOLS, usePeer } from "./peer.ts";

for (const protocol of PROTOCOLS) {
  describePython(`fasta2a for ${protocol}`, protocol, (start) => {
    const peer = usePeer(() => start("fasta2a_agent.py"));
    const run = (input: A2AAgentInput) => nodeAt(peer.urls.agent).run(input);

    test("gives the answer once, and keeps the conversation", async () => {
      const first = await run({ prompt: "héllo" });
      expect(first).toMatchObject({ text: "heard: héllo", taskState: "TASK_STATE_COMPLETED" });
      expect((await run({ ...first, prompt: "again" })).text).toBe("heard: héllo | again");
    });

    test("carries data both ways", async () => {
      expect((await run({ prompt: "hi", data: { amount: 5 } })).data).toEqual({ seen: { amount: 5 } });
    });

    test("throws where the worker fails", async () => {
      await expect(run({ prompt: "fail" })).rejects.toMatchObject({ taskState: "TASK_STATE_FAILED" });
    });
  });
}
