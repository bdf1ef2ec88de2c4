import { describeCalling } from "./calling-suite.ts";
import { callFrom, describePython, PROTOCOLS, usePeer } from "./peer.ts";
import { describeServing } from "./serving-suite.ts";

for (const protocol of PROTOCOLS) {
  describePython(`Python's a2a-sdk for ${protocol}`, protocol, (start) => {
    const peer = usePeer(() => start(`sdk_${protocol.replace(".", "_")}.py`));
    // Over HTTP+JSON, its 0.3 expects bytes to be base64 twice over, and fails on what any other SDK sends.
    describeCalling(peer, protocol === "0.3" ? { names: false, bytes: false } : {});
    describeServing(protocol, (call) => callFrom(peer, call));
  });
}
