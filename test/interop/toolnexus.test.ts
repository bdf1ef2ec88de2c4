import { agent, createToolkit } from "@workglow/a2a/tools";
import { expect, test } from "vitest";
import { startScriptedModel } from "../support/scripted-model.ts";
import { nodeAt } from "./calling-suite.ts";
import { describePython, usePeer } from "./peer.ts";
import { repeatUser } from "./served-agents.ts";

// Its card says 0.3 and its messages are 0.3's, but its methods have 1.0's names.
describePython("toolnexus", "1.0", (start) => {
  const peer = usePeer(async () => {
    const model = await startScriptedModel(repeatUser);
    const { urls, close } = await start("toolnexus_agent.py", model.baseUrl);
    return { urls, close: () => close().finally(model.close) };
  });

  test("gives the answer", async () => {
    const reply = await nodeAt(peer.urls.agent).run({ prompt: "héllo" });
    expect(reply).toMatchObject({ text: "heard: héllo", taskState: "TASK_STATE_COMPLETED" });
  });

  test("keeps a conversation whose context the caller names, since it makes none itself", async () => {
    const first = await nodeAt(peer.urls.agent).run({ prompt: "one", contextId: "mine" });
    expect((await nodeAt(peer.urls.agent).run({ ...first, prompt: "two" })).text).toBe("heard: one | two");
  });

  test("throws a failed task with the peer's reason", async () => {
    await expect(nodeAt(peer.urls.agent).run({ prompt: "fail" })).rejects.toThrow(/out of coffee/);
  });

  test("offers its skill as a tool", async () => {
    const toolkit = await createToolkit({ agents: [agent(`${peer.urls.agent}/.well-known/agent-card.json`)] });
    const result = await toolkit.execute("weather-desk_forecast", { task: "Chennai?" }).finally(() => toolkit.close());
    expect(result).toMatchObject({ output: "heard: Chennai?", isError: false });
  });
});
