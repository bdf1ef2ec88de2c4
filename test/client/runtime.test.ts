import { RemoteAgent } from "@workglow/a2a/client";
import { expect, test } from "vitest";
import { failureOf, usePeers } from "../support/calling.ts";
import { startScript } from "../support/command-process.ts";
import { completes, page } from "../support/scripted-peer.ts";
import { useTeardown } from "../support/teardown.ts";

const { peer } = usePeers();
const { keep } = useTeardown();

test("a call ends, though setImmediate was faked before the package was imported", async () => {
  const { origin } = await peer({ on: { SendMessage: completes("ok") } });
  const program = `
    const { setImmediate: real } = await import("node:timers");
    globalThis.setImmediate = () => {};
    const { RemoteAgent } = await import("@workglow/a2a/client");
    globalThis.setImmediate = real;
    console.log((await new RemoteAgent({ url: "${origin}", timeout: 5000 }).send({ text: "hi" })).text);`;
  const script = await keep(startScript(["--input-type=module", "--eval", program]));
  expect(await script.printed(/ok/)).toBe("ok");
});

test("a token endpoint's status above 599, as some firewalls send, is named", async () => {
  const { origin } = await peer({ on: { "/token": page(999, "Denied") } });
  const oauth = { tokenUrl: `${origin}/token`, clientId: "desk", clientSecret: "desk-secret" };
  const { message } = await failureOf(new RemoteAgent({ url: origin, oauth }).send({ text: "hi" }));
  expect(message).toContain("gave no token (HTTP 999)");
});
