import { userInfo } from "node:os";
import { afterEach, describe, expect, test } from "vitest";
import { runCommand } from "../support/command-process.ts";
import { closeAgents, TOKEN } from "../support/http-agent.ts";
import { expenses, serveOperated } from "../support/operated-agent.ts";
import { payments } from "../support/payments.ts";
import { graphOf, ports, STRING, serveSaved } from "../support/saved-agent.ts";
import { agentSays, answer, scriptedPeer, taskIn } from "../support/scripted-peer.ts";
import { useTeardown } from "../support/teardown.ts";
import { atTerminal, commandIn, noTerminal, TERMINAL } from "../support/terminal.ts";

const { keep } = useTeardown();
afterEach(closeAgents);

const [CTRL_C, CTRL_D] = ["\u0003", "\u0004"];
const contentSchema = ports({
  seats: { type: "integer", minimum: 1, description: "How many\u001b]0;title\u0007 travel" },
  cabin: { enum: ["economy", "business"] },
  "meal?": { type: "boolean", default: true },
  "note?": STRING,
});
const TRIP = graphOf({ ask: { type: "HumanInputTask", config: { message: "Which trip?", contentSchema } } });
const approval = { type: "HumanApprovalTask", config: { message: "Book it?" }, defaults: { context: { ref: "R-9" } } };
const BOOKING = graphOf({ pay: "Pay", ask: approval }, "pay.receipt > ask.prompt");
const INVOICE = ["-i", "invoice=A", "-i", "amount=5"];
const wordsOf = (line: string): string[] => line.split(" ").slice(1);

describe.skipIf(noTerminal)(TERMINAL, () => {
  test("run asks field by field, and again for a value that does not fit", async () => {
    const run = await keep(atTerminal((await keep(payments(TRIP))).run));
    await run.type(
      ["seats (integer): ", "two"],
      ["seats (integer): ", "0"],
      ["seats (integer): ", ""],
      ["seats (integer): ", "2"],
      ["cabin (one of: economy, business): ", "Business"],
      ["meal (yes or no, Enter for true): ", ""],
      ["note (string, optional): ", ""],
    );
    const { code, screen, raw } = await run.ended;
    const output = JSON.parse(screen.slice(screen.indexOf("{")));
    expect([code, output]).toEqual([0, { seats: 2, cabin: "business", meal: true, action: "accept" }]);
    expect(screen).toMatch(/"two" does not fit\..*"0" does not fit\. .*1.*It needs a value/s);
    expect(raw).not.toContain("\u001b]");
  });

  test("a stored run waits through no terminal and Ctrl-C, and the printed command asks and goes on", async () => {
    const bank = await keep(payments(BOOKING));
    const store = ["--store", bank.at("my runs.db")];
    const first = await runCommand([...bank.run, ...store, ...INVOICE, "--json"]);
    const { runId, questions } = JSON.parse(first.stdout);
    expect([first.code, questions]).toMatchObject([3, [{ path: "ask" }]]);
    const left = await keep(atTerminal(commandIn(first.stderr, "run ")));
    await left.press("approved (yes or no): ", `ye${CTRL_C}`);
    const { code, screen } = await left.ended;
    expect([code, screen]).toEqual([130, expect.stringContaining('"ref": "R-9"')]);
    const resumed = await keep(atTerminal(commandIn(screen)));
    await resumed.type(["approved (yes or no): ", "y"], ["reason", ""]);
    expect(await resumed.ended).toMatchObject({ code: 0, screen: expect.stringContaining('"approved": true') });
    const { acts } = JSON.parse((await runCommand(["runs", "show", runId, ...store, "--json"])).stdout);
    expect([acts, bank.ledger()]).toMatchObject([[{ act: "answer", by: userInfo().username }], ["A"]]);
  });

  test.each([[[]], [["--store"]]])("a question's deadline ends the prompt: %j", async (flags) => {
    const extras = { answerWithin: 400, onNoAnswer: "decline" };
    const bank = await keep(payments(graphOf({ ask: { ...approval, config: { extras } } })));
    const run = await keep(atTerminal([...bank.run, ...flags.flatMap((flag) => [flag, bank.at("runs.db")])]));
    expect(await run.ended).toMatchObject({ code: 0, screen: expect.stringContaining('"approved": false') });
  });

  test("call says once what authorization a task waits for", async () => {
    const task = taskIn("AUTH_REQUIRED", {}, agentSays("Sign in at the desk."));
    const { origin } = await keep(scriptedPeer({ on: { SendMessage: answer({ task }), GetTask: answer(task) } }));
    const calls = [`call ${origin} --task ${task.id} --timeout 1`, `call ${origin} go < /dev/null`];
    for (const { code, screen } of await Promise.all(calls.map(async (line) => (await keep(atTerminal(line))).ended)))
      expect([code, screen.match(/Sign in at the desk/g)]).toEqual([3, ["Sign in at the desk"]]);
  });

  test("call with no terminal prints a command that asks, keeps its header, and shows no secret", async () => {
    const { url } = await serveSaved({ graph: TRIP, askForInput: true }, { token: TOKEN });
    const first = await runCommand(["call", url, "go", "-H", `Authorization: Bearer ${TOKEN}`]);
    expect([first.code, first.stdout, first.stderr.includes(TOKEN)]).toEqual([3, "Which trip?\n\ngo\n", false]);
    const call = await keep(atTerminal(commandIn(first.stderr), { AUTHORIZATION: TOKEN }));
    await call.type(["seats", "x"], ["seats (", "3"], ["cabin", "economy"], ["meal", "no"], ["note", "aisle"]);
    const { code, screen } = await call.ended;
    expect([code, screen]).toEqual([0, expect.stringMatching(/"seats": 3.*"meal": false.*"note": "aisle"/s)]);
  });

  test("chat asks the same form, takes a refusal, and at its end says how to answer what is open", async () => {
    const { url } = await serveSaved({ graph: TRIP, askForInput: true });
    const chat = await keep(atTerminal(["chat", "--agent", url]));
    await chat.type(["> ", "go"], ["seats", "x"], ["seats (", "4"], ["cabin", "economy"], ["meal", ""], ["note", ""]);
    await chat.type(['"seats":4', "again"], ["seats (", ":decline"], ['"action":"decline"', "once more"]);
    await chat.press("seats (", CTRL_D);
    const { code, screen } = await chat.ended;
    const answered = await runCommand([...wordsOf(commandIn(screen)), "-i", "seats=1", "-i", "cabin=economy"]);
    expect([code, answered.code, JSON.parse(answered.stdout).seats]).toEqual([3, 0, 1]);
  });

  test("a graph's agent is asked through run, and with no terminal its task is left to answer", async () => {
    const { url } = await serveSaved({ graph: TRIP, askForInput: true });
    const folder = await keep(payments(graphOf({ trip: { type: "A2AAgentTask", defaults: { agentUrl: url } } })));
    const [run, piped] = await Promise.all([
      keep(atTerminal([...folder.run, "go"])),
      runCommand([...folder.run, "go"]),
    ]);
    await run.type(["seats (", "5"], ["cabin", "economy"], ["meal", ""], ["note", ""]);
    expect(await run.ended).toMatchObject({ code: 0, screen: expect.stringContaining('"seats": 5') });
    const answered = await runCommand([...wordsOf(commandIn(piped.stderr)), "-i", "seats=1", "-i", "cabin=economy"]);
    expect([piped.code, answered.code, JSON.parse(answered.stdout).seats]).toEqual([3, 0, 1]);
  });

  test("a batch takes no answer from a pipe: its rows wait in the store, and a terminal asks for each", async () => {
    const bank = await keep(payments(BOOKING));
    const rows = bank.write("rows.csv", "invoice,amount\n\nA,1\nB,2\n");
    const batch = [...bank.run, "--each", rows, "--out", bank.at("out.jsonl"), "--concurrency", "1"];
    const store = ["--store", bank.at("runs.db")];
    expect((await runCommand([...batch, ...store], { stdin: "yes\n\nyes\n\n" })).code).toBe(3);
    const [, id = ""] = /unanswered: The run (\S+) waits/.exec(bank.read("out.jsonl")) ?? [];
    expect((await runCommand(["runs", "answer", id, "no", ...store])).code).toBe(0);
    const again = await keep(atTerminal([...batch, ...store]));
    await again.type(["approved (", "yes"], ["reason", ""]);
    expect(await again.ended).toMatchObject({ code: 0, screen: expect.stringContaining("Row 4: Book it?") });
    const results = bank.read("out.jsonl").trim().split("\n");
    expect([results.map((line) => JSON.parse(line).approved), bank.ledger()]).toEqual([
      [false, true],
      ["A", "B"],
    ]);
  });

  test("with no store, a row's question that is left unanswered stops that row alone", async () => {
    const bank = await keep(payments(BOOKING));
    const files = ["--each", bank.write("rows.csv", "invoice,amount\nA,1\nB,2\n"), "--out", bank.at("out.csv")];
    const batch = await keep(atTerminal([...bank.run, ...files, "--concurrency", "1"]));
    await batch.type(["approved (", "yes"], ["reason", ""]);
    await batch.press("approved (", CTRL_D);
    expect(await batch.ended).toMatchObject({
      code: 3,
      screen: expect.stringContaining("1 completed, 0 failed, 1 unanswered"),
    });
  });
});

test("with no terminal and no store, a run stops at its question, and no retry or later step goes on", async () => {
  const ask = { ...approval, config: { extras: { retry: { attempts: 3, delay: 1 } } } };
  const bank = await keep(payments(graphOf({ ask, pay: "Pay" }, "ask.action > pay.invoice")));
  const first = await runCommand([...bank.run, "-i", "amount=5"]);
  expect([first.code, first.stdout, first.stderr.match(/R-9/g)?.length, bank.ledger()]).toEqual([3, "", 1, []]);
  const again = await runCommand(wordsOf(commandIn(first.stderr)), { stdin: "yes\r\n" });
  expect([again.code, bank.ledger()]).toEqual([0, ["accept"]]);
});

test("a script's answer is checked against the question, and a stale one is not sent", async () => {
  const { url } = await serveSaved({ graph: TRIP, askForInput: true });
  const { stderr } = await runCommand(["call", url, "go"]);
  expect(stderr).toContain("add -i seats=VALUE -i cabin=VALUE, or --decline");
  const answer = wordsOf(commandIn(stderr));
  const misfit = await runCommand([...answer, "-i", "seats=2"]);
  expect([misfit.code, misfit.stderr]).toEqual([2, expect.stringContaining('needs "cabin"')]);
  expect(JSON.parse((await runCommand([...answer, "--decline"])).stdout)).toEqual({ action: "decline" });
  const stale = await runCommand([...answer, "-i", "seats=2", "-i", "cabin=economy"]);
  expect([stale.code, stale.stderr]).toEqual([1, expect.stringContaining("nothing was sent")]);
});

test("call says what an auth-required task waits for, and giving up on the wait cancels nothing", async () => {
  const agent = await serveOperated(expenses().graph);
  const env = { A2A_TOKEN: TOKEN };
  const first = await runCommand(["call", agent.url, "-i", "amount=900"], { env });
  expect([first.code, first.stderr]).toEqual([3, expect.stringContaining("waits for a person at the agent's host")]);
  const follow = wordsOf(commandIn(first.stderr));
  expect((await runCommand([...follow, "--timeout", "0.3"], { env })).code).toBe(3);
  const following = runCommand(follow, { env });
  const [run] = (await agent.runs.list()).runs;
  await agent.runs.answer(run?.id ?? "", { questionId: run?.questions[0]?.id ?? "", content: { approved: true } });
  expect(await following).toMatchObject({ code: 0, stdout: "Paid.\n" });
});
