import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { openRuns, type Run, type Runs } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { type Ended, runCommand } from "../support/command-process.ts";
import { forever, serveAgent, TOKEN, until } from "../support/http-agent.ts";
import { expenses, OPERATORS, serveOperated } from "../support/operated-agent.ts";
import { payments } from "../support/payments.ts";
import { noPostgres, POSTGRES } from "../support/postgres.ts";
import { boundary, defineTask, graphOf, NUMBER, serveSaved } from "../support/saved-agent.ts";
import { useStores } from "../support/stores.ts";
import { useTeardown } from "../support/teardown.ts";
import { atTerminal, commandIn, noTerminal, TERMINAL } from "../support/terminal.ts";

const { keep } = useTeardown();
const stores = useStores();

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const MARIA = { A2A_OPERATOR_TOKEN: OPERATORS.maria };
const runs = (...words: string[]): Promise<Ended> => runCommand(["runs", ...words], { env: MARIA });
const paste = (line: string, ...more: string[]): Promise<Ended> => runs(...line.split(" ").slice(2), ...more);
const firstOf = async (all: Runs): Promise<string> => (await all.list()).runs[0]?.id ?? "";

async function ended(all: Runs, id: string): Promise<Run> {
  await until(async () => (await all.get(id)).endedAt);
  return all.get(id);
}

test("over HTTP, an operator finds a question, answers it, sees the failure, and retries it", async () => {
  const { graph, bank } = expenses();
  const agent = await serveOperated(graph);
  const at = ["--url", agent.cardUrl];
  const { id } = (await agent.send({ amount: 900 })).task;
  const [listed, shown] = await Promise.all([runs("list", ...at, "--state", "waiting"), runs("show", id, ...at)]);
  expect(listed.stdout).toMatch(
    new RegExp(`^ID .*\n${id}  waiting .* hiddenManager asks: Pay this hidden expense\\?\n$`),
  );
  expect(shown.stdout).toContain("fields  approved (yes or no), reason (string, optional)");

  bank.isDown = true;
  const answer = commandIn(shown.stderr);
  const [bare, misfit] = await Promise.all([paste(answer), paste(answer, "-i", "approved=perhaps")]);
  expect([bare.code, misfit.code, (await paste(answer, "-i", "approved=yes")).code]).toEqual([3, 2, 0]);
  await ended(agent.runs, id);
  bank.isDown = false;
  const [late, failed, retried, canceled] = await Promise.all([
    paste(answer, "no"),
    runs("show", id, ...at),
    runs("retry", id, ...at, "--from", "hiddenPay"),
    runs("cancel", id, ...at),
  ]);
  expect([late.code, late.stderr]).toEqual([1, expect.stringContaining("was answered by maria")]);
  expect([canceled.code, canceled.stderr]).toEqual([1, expect.stringContaining("cannot be canceled")]);
  expect(failed.stdout).toMatch(
    /└─ hiddenPay {2}failed .*\n +input +{.*"amount":900.*\n +error +The hidden bank is down\./,
  );
  expect(failed.stdout).toMatch(/Z {2}answer by maria at hiddenManager {2}accept {2}{"approved":true}/);
  const { state, acts } = await ended(agent.runs, retried.stdout.trim());
  expect([state, acts.at(-1), bank.paid]).toMatchObject(["completed", { act: "retry", by: "maria" }, [900]]);
});

test("a wrong token, server, store or id is named, and no store is made", async () => {
  const [agent, plain] = [await serveOperated(expenses().graph), await serveAgent()];
  const missing = (await keep(payments())).at("typo.db");
  const results = await Promise.all([
    runCommand(["runs", "list", "--url", agent.url], { env: { A2A_OPERATOR_TOKEN: TOKEN } }),
    runs("list", "--url", plain.url),
    runs("show", "nobody", "--url", agent.url),
    runs("list", "--store", missing),
    runs("list", "--url", agent.url, "--since", "2026-02-30"),
  ]);
  expect(results.map(({ code, stdout, stderr }) => [code, stdout, stderr])).toEqual([
    [1, "", expect.stringContaining("must be an operator's token")],
    [1, "", expect.stringContaining("that the server has operators")],
    [2, "", expect.stringContaining('no run "nobody"')],
    [2, "", expect.stringContaining("There is no store")],
    [2, "", expect.stringContaining("Give a time such as")],
  ]);
  expect(existsSync(missing)).toBe(false);
});

test("a list is paged by the command that it prints, within its times", async () => {
  const agent = await serveOperated(graphOf({ abs: "ScalarAbsTask" }));
  for (const value of [1, 2, 3]) await agent.send({ value });
  const at = ["--url", agent.url];
  const [first, old] = await Promise.all([
    runs("list", ...at, "--limit", "2", "--since", "1h"),
    runs("list", ...at, "--until", "1h", "--json"),
  ]);
  const second = await paste(commandIn(first.stderr));
  const ids = [first, second].map(({ stdout }) => stdout.match(/^[\da-f-]{36}/gm));
  const all = (await agent.runs.list()).runs.map(({ id }) => id);
  expect([ids, second.stderr, JSON.parse(old.stdout)]).toEqual([[all.slice(0, 2), all.slice(2)], "", { runs: [] }]);
});

test("a large map is drawn in a page, with its failed item, and no text of a run reaches the terminal raw", async () => {
  const hostile = "bad\u001b[2J\u009b1m\u202e\nRun forged  completed";
  const node = defineTask({ n: NUMBER }, { n: NUMBER }, ({ n }) =>
    n === 777 ? Promise.reject(new Error(hostile)) : { n },
  );
  const config = { maxIterations: 1000, extras: { onItemError: "collect" } };
  const rows = { type: "MapTask", config, subgraph: graphOf({ node }) };
  const graph = graphOf({ in: boundary("InputTask", { n: { type: "array", items: NUMBER } }), rows }, "in.n > rows.n");
  const store = stores.sqlite();
  const all = await keep(openRuns({ store, logger: SILENT }));
  await all.wait((await all.start(graph, { n: Array.from({ length: 1000 }, (_, n) => n) }, { id: "big" })).id);
  const [whole, one] = await Promise.all([
    runs("show", "big", "--store", store),
    runs("show", "big", "--store", store, "--step", "rows[500]"),
  ]);
  expect(whole.stdout.split("\n").length).toBeLessThan(40);
  expect(whole.stdout).toMatch(/rows\[777\]\/node {2}failed.*\| Run forged.*not shown, of 1,000 items: 997 completed/s);
  expect(whole.stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(one.stdout).toMatch(/^rows\[500\]\n└─ rows\[500\]\/node .*\n +input +{"n":500}\n +output +{"n":500}\n$/);
});

test("only a loop whose rounds ran out is shown so", async () => {
  const add = defineTask({ n: NUMBER }, { n: NUMBER }, ({ n }) => ({ n: n + 1 }));
  const loop = (maxIterations: number) => ({
    type: "WhileTask",
    config: { maxIterations, conditionField: "n", conditionOperator: "less_than", conditionValue: "3" },
    defaults: { n: 0 },
    subgraph: graphOf({ add }),
  });
  const store = stores.sqlite();
  const all = await keep(openRuns({ store, logger: SILENT }));
  const { id } = await all.wait((await all.start(graphOf({ short: loop(2), enough: loop(3) }), {})).id);
  const { stdout } = await runs("show", id, "--store", store);
  expect(stdout.match(/^.*reached its limit of rounds/gm)).toEqual([expect.stringMatching(/ short +completed/)]);
});

for (const [name, place, skip] of [
  ["SQLite", async () => stores.sqlite(), false],
  [POSTGRES, stores.postgresUrl, noPostgres],
] as const) {
  test.skipIf(skip)(`beside a live server on ${name}, the command only writes, and the server runs`, async () => {
    const store = await place();
    let [calls, isUp] = [0, false];
    const peer = await serveAgent({ token: null }, (turn) => {
      calls++;
      return isUp ? turn.chunk("paid") : turn.status("FAILED");
    });
    const pay = { type: "A2AAgentTask", defaults: { agentUrl: peer.url } };
    const graph = graphOf({ ask: "HumanApprovalTask", pay }, "ask.action > pay.prompt");
    const agent = await serveOperated(graph, { taskStore: store, limits: { replicaTimeout: 1500 } });
    const { id } = (await agent.send("go")).task;
    expect((await runs("answer", id, "yes", "--store", store, "--by", "omar")).code).toBe(0);
    expect(await ended(agent.runs, id)).toMatchObject({ state: "failed", acts: [{ by: "omar" }] });
    isUp = true;
    const retried = await runs("retry", id, "--store", store, "--id", "again");
    const { state, acts } = await ended(agent.runs, "again");
    expect([retried.code, state, acts.at(-1)?.by, calls]).toEqual([0, "completed", userInfo().username, 2]);
  });
}

test("with its server down, a run that is answered in the store stays there, and a cancel reaches its peer", async () => {
  const store = stores.sqlite();
  const peer = await serveAgent({ token: null }, forever);
  const slow = { type: "A2AAgentTask", defaults: { agentUrl: peer.url, prompt: "work" } };
  const graph = graphOf({ ask: "HumanApprovalTask", slow, next: "StringTrimTask" }, "ask.action > next.text");
  const agent = await serveSaved({ graph }, { taskStore: store, operators: OPERATORS, limits: { parkAfter: 1 } });
  await agent.send("go");
  const id = await firstOf(agent.runs);
  await agent.runs.wait(id);
  await agent.close();
  expect((await runs("answer", id, "yes", "--store", store)).code).toBe(0);
  const { steps, acts }: Run = JSON.parse((await runs("cancel", id, "--store", store, "--json")).stdout);
  expect([steps.map(({ path }) => path).sort(), acts.map(({ act }) => act)]).toEqual([
    ["ask", "slow"],
    ["answer", "cancel"],
  ]);
  const task = await peer.rpc("GetTask", { id: peer.turns[0]?.request.taskId });
  expect(task.result.status.state).toBe("TASK_STATE_CANCELED");
});

test("a run of the command is retried with a step's output given, and goes on by the printed command", async () => {
  const wires = ["first.receipt > second.invoice", "first.amount > second.amount"];
  const bank = await keep(payments(graphOf({ first: "Pay", second: "Pay" }, ...wires)));
  const store = ["--store", bank.at("runs.db")];
  bank.write("refuse-A", "");
  const first = await runCommand([...bank.run, ...store, "-i", "invoice=A", "-i", "amount=5", "--json"]);
  const retry = [
    "retry",
    JSON.parse(first.stdout).runId,
    ...store,
    "--outputs",
    '{"first":{"receipt":"R","amount":1}}',
  ];
  const forgetful = await runs(...retry);
  expect([forgetful.code, forgetful.stderr]).toEqual([2, expect.stringContaining("--import")]);
  const { stderr } = await runs(...retry, ...bank.run.slice(2));
  expect(bank.ledger()).toEqual(["A"]);
  const { stdout } = await runCommand(commandIn(stderr).split(" ").slice(1));
  expect([JSON.parse(stdout).receipt, bank.ledger()]).toEqual(["R/paid", ["A", "R"]]);
});

describe.skipIf(noTerminal)(TERMINAL, () => {
  test("of two questions one must be named, and is asked field by field", async () => {
    const agent = await serveOperated(graphOf({ legal: "HumanApprovalTask", finance: "HumanApprovalTask" }));
    await agent.send("go");
    const { id } = await agent.runs.wait(await firstOf(agent.runs));
    const answer = ["runs", "answer", id, "--url", agent.url];
    const vague = await runCommand([...answer, "yes"], { env: MARIA });
    expect([vague.code, vague.stderr]).toEqual([2, expect.stringContaining("2 open questions")]);
    const terminal = await keep(atTerminal([...answer, "--question", "finance"], MARIA));
    await terminal.type(["approved (", "n"], ["reason (", "Too dear"]);
    expect((await terminal.ended).code).toBe(0);
    expect(await agent.runs.get(id)).toMatchObject({
      questions: [{ path: "legal" }],
      acts: [{ path: "finance", by: "maria", content: { approved: false, reason: "Too dear" } }],
    });
  });
});

test("an operator sees which port a run waits for, and that its caller has canceled it", async () => {
  const agent = await serveOperated(expenses().graph);
  const { id } = (await agent.send("hello")).task;
  const question = { id: "port:amount", path: "", for: "caller", schema: { required: ["amount"] } };
  expect((await agent.operate(`/runs/${id}`)).body.questions).toMatchObject([question]);
  const at = ["--url", agent.url];
  const [listed, answered] = await Promise.all([runs("list", ...at), runs("answer", id, "5", ...at)]);
  expect(listed.stdout).toContain('  asks: Please send "amount"');
  expect([answered.code, answered.stderr]).toEqual([1, expect.stringContaining("only the caller can send")]);
  expect((await agent.operate(`/runs/${id}/answer`, { questionId: question.id })).status).toBe(409);

  await agent.rpc("CancelTask", { id });
  expect(await agent.runs.get(id)).toMatchObject({ questions: [], acts: [{ act: "cancel", by: "default" }] });
});

test("a cancel in the store names a remote task whose agent is down", async () => {
  const store = stores.sqlite();
  const peer = await serveAgent({ token: null }, forever);
  const graph = graphOf({ pay: { type: "A2AAgentTask", defaults: { agentUrl: peer.url, prompt: "pay" } } });
  const all = await openRuns({ store, logger: SILENT, limits: { parkAfter: 1 } });
  await all.start(graph, {}, { id: "r" });
  await until(async () => (await all.get("r")).wakeAt);
  await all.close();
  await peer.close();
  const { stderr } = await runs("cancel", "r", "--store", store);
  const taskId = peer.turns[0]?.request.taskId;
  expect(stderr).toContain(`may still be running, or have completed.\n  pay: ${peer.url} task ${taskId}`);
  expect(stderr).toContain(`was not canceled, and may take effect: pay ${peer.url} ${taskId}: `);
});
