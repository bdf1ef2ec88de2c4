import { type A2AAgentConfig, type A2AAgentInput, A2AAgentTask } from "@workglow/a2a/tasks";
import { type PeerScript, scriptedPeer } from "./scripted-peer.ts";
import { useTeardown } from "./teardown.ts";

export const nodeFor = (agentUrl: string, config: A2AAgentConfig = {}, input: A2AAgentInput = { prompt: "hello" }) =>
  new A2AAgentTask({ pollEvery: 10, ...config, defaults: { agentUrl, ...input } });

/** What a promise rejects with. It fails where the promise does not reject. */
export const failureOf = (outcome: Promise<unknown>) =>
  outcome.then(
    (value) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(value)}`)),
    (error) => error,
  );

// Cards are cached by URL for the process, and a free port comes round again.
const UNCACHED = { "cache-control": "no-store" };

/** Call it once at the top of a test file. */
export function usePeers() {
  const teardown = useTeardown();
  const peer = (script: PeerScript) => teardown.keep(scriptedPeer({ cardHeaders: UNCACHED, ...script }));
  const ask = async (on: PeerScript["on"], config?: A2AAgentConfig, input?: A2AAgentInput) =>
    nodeFor((await peer({ on })).origin, config, input).run();
  return { ...teardown, peer, ask };
}
