import { describeCalling } from "./calling-suite.ts";
import { callFrom, describePython, PROTOCOLS, usePeer } from "./peer.ts";
import { describeServing } from "./serving-suite.ts";

for (const protocol of PROTOCOLS) {
  describePython(`Python's a2a-sdk for ${protocol}`, protocol, (start) => {
    const peer = usePeer(() => start(`sdk_${protocol.replace(".", "_")}.py`));
    describeCalling(peer);
    describeServing(protocol, (call) => callFrom(peer, call));
  });
}
