import { existsSync, symlinkSync } from "node:fs";
import { startA2AHttpServer } from "@workglow/a2a/server";
import { afterEach, expect, test } from "vitest";
import { runCommand, startCommand } from "../support/command-process.ts";
import { closeAgents, DESCRIPTOR, serveAgent, until } from "../support/http-agent.ts";
import { type Payments, payments } from "../support/payments.ts";
import { defineTask, graphOf, NUMBER, STRING } from "../support/saved-agent.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();
afterEach(closeAgents);

const ROWS = "invoice,amount\nA,1\nB,2\nC,3\nD,4\n";
const filesOf = (bank: Payments, rows: string, name = "rows.csv", out = "out.csv"): string[] => [
  ...["--each", bank.write(name, rows)],
  ...["--out", bank.at(out)],
];
const linesOf = (bank: Payments): string[] => bank.read("out.csv").split("\n").slice(1, -1);

test("results keep the rows' order and own columns, while later rows pass a slow one", async () => {
  const bank = await keep(payments());
  bank.write("hold-007", "");
  bank.write("refuse-B", "");
  const rows = '\uFEFF Invoice ;AMOUNT;note\r\n007;1.234,50;007\r\n;;\r\nB;-2,5;"a;b"\r\n\r\n=C1;3;@home\r\n';
  const run = await keep(startCommand([...bank.run, ...filesOf(bank, rows), "--concurrency", "2", "--json"]));
  await until(() => bank.ledger().length === 3);
  bank.remove("hold-007");
  const { code, stdout, stderr } = await run.ended;
  expect(bank.read("out.csv").split("\n")).toEqual([
    "\uFEFF Invoice ;AMOUNT;note;receipt;output.amount;error",
    "007;1.234,50;007;007/paid;-1234,5;",
    'B;-2,5;"a;b";;;"The node ""pay"" failed: The bank refused."',
    "'=C1;3;'@home;'=C1/paid;-3;",
    "",
  ]);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { rows: 3, completed: 2, failed: 1 }]);
  expect(stderr).toMatch(/only copied: "note"\.\nRow 4: .*\n3 rows: 2 completed, 1 failed/);
});

test("a misnamed optional column stops the batch until it is kept, and no `error` is lost", async () => {
  const bank = await keep(payments(graphOf({ convert: "Convert" })));
  const run = [...bank.run, ...filesOf(bank, "amount,ccy,error\n5,USD,old\n", "rows.csv", "out.json")];
  const refused = await runCommand(run);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/row 1, column "ccy".*"currency"/)]);
  await runCommand([...run, "--keep", "ccy", "-i", "currency=GBP"]);
  expect(JSON.parse(bank.read("out.json"))).toEqual([
    { amount: "5", ccy: "USD", "input.error": "old", "output.error": "5 GBP", error: null },
  ]);
});

test("a mistake in the last row, or an --out that is the input, runs no row", async () => {
  const bank = await keep(payments());
  const files = filesOf(bank, `${ROWS}E,five\n`);
  symlinkSync(bank.at("rows.csv"), bank.at("link.csv"));
  const [mistaken, same, alone] = await Promise.all([
    runCommand([...bank.run, ...files]),
    runCommand([...bank.run, ...files, "--out", bank.at("link.csv")]),
    runCommand([...bank.run, ...files, "--retry-failed"]),
  ]);
  expect([mistaken.code, mistaken.stderr]).toEqual([2, expect.stringContaining('row 6, column "amount": "five"')]);
  expect([same.code, same.stderr]).toEqual([2, expect.stringContaining("would overwrite")]);
  expect([alone.code, alone.stderr]).toEqual([2, expect.stringContaining("--retry-failed needs --store")]);
  expect([bank.ledger(), existsSync(bank.at("out.csv"))]).toEqual([[], false]);
});

test("without a store, even a second Ctrl-C writes which rows ran", async () => {
  const bank = await keep(payments());
  bank.write("hold-B", "");
  const run = await keep(startCommand([...bank.run, ...filesOf(bank, ROWS), "--concurrency", "1"]));
  await until(() => bank.ledger().length === 2);
  run.child.kill("SIGINT");
  run.child.kill("SIGTERM");
  const { code, stderr } = await run.ended;
  expect([code, stderr]).toEqual([130, expect.stringContaining("1 completed, 0 failed, 1 interrupted, 2 not run")]);
  expect(linesOf(bank).map((line) => line.replaceAll('"', "").split(":")[0])).toEqual([
    "A,1,A/paid,-1,",
    "B,2,,,interrupted",
    "C,3,,,not run",
    "D,4,,,not run",
  ]);
});

test("with a store, a row that ends after Ctrl-C counts as completed, and the same command does the rest", async () => {
  const bank = await keep(payments());
  const run = [...bank.run, ...filesOf(bank, ROWS), "--store", bank.at("runs.db"), "--concurrency", "1"];
  bank.write("hold-B", "");
  const first = await keep(startCommand(run));
  let heard = "";
  first.child.stderr.on("data", (text) => (heard += text));
  await until(() => bank.ledger().length === 2);
  first.child.kill("SIGINT");
  await until(() => heard.includes("Waiting up to"));
  bank.remove("hold-B");
  const { code, stderr } = await first.ended;
  expect([code, stderr]).toEqual([130, expect.stringContaining("2 completed, 0 failed, 2 not run")]);
  expect([(await runCommand(run)).code, bank.ledger().join("")]).toEqual([0, "ABCD"]);
});

test("after kill -9 the same command repeats no row, unless the user asks", async () => {
  const bank = await keep(payments());
  const run = [...bank.run, ...filesOf(bank, ROWS), "--store", bank.at("runs.db"), "--concurrency", "1"];
  for (const name of ["refuse-B", "hold-C", "out.csv"]) bank.write(name, "earlier");
  const first = await keep(startCommand(run));
  await until(() => bank.ledger().length === 3);
  await first.close();
  expect([existsSync(bank.at("out.csv")), bank.read("out.csv.previous")]).toEqual([false, "earlier"]);
  for (const name of ["refuse-B", "hold-C"]) bank.remove(name);

  const second = await runCommand(run);
  expect([second.code, second.stderr]).toEqual([1, expect.stringContaining("2 completed, 1 failed, 1 interrupted")]);
  expect(bank.ledger().join("")).toBe("ABCD");
  await runCommand([...run, "--retry-failed"]);
  expect(bank.ledger().join("")).toBe("ABCDB");
  expect((await runCommand([...run, "--retry-failed", "--retry-interrupted"])).code).toBe(0);
  expect(bank.ledger().join("")).toBe("ABCDBC");
  expect(linesOf(bank)).toEqual(["A,1,A/paid,-1,", "B,2,B/paid,-2,", "C,3,C/paid,-3,", "D,4,D/paid,-4,"]);
}, 90_000);

test("a row whose failure cut off another payment counts as interrupted", async () => {
  const bank = await keep(
    payments(graphOf({ pay: "Pay", fee: { type: "Pay", defaults: { invoice: "F", amount: 1 } } })),
  );
  const run = [...bank.run, ...filesOf(bank, "invoice,amount\nA,1\n"), "--store", bank.at("runs.db")];
  for (const name of ["hold-A", "refuse-A", "hold-F"]) bank.write(name, "");
  const first = await keep(startCommand(run));
  await until(() => bank.ledger().length === 2);
  bank.remove("hold-A");
  await until(() => existsSync(bank.at("out.csv")));
  for (const name of ["refuse-A", "hold-F"]) bank.remove(name);
  expect((await first.ended).stderr).toContain('That cut off "fee"');
  expect([(await runCommand([...run, "--retry-failed"])).code, bank.ledger().length]).toEqual([1, 2]);
  expect([(await runCommand([...run, "--retry-interrupted"])).code, bank.ledger().length]).toEqual([0, 4]);
}, 90_000);

test("--retry-from is for the row that it names, and repeats no step of the others", async () => {
  const bank = await keep(payments(graphOf({ order: "Order" })));
  const code = `import { appendFileSync, existsSync } from "node:fs"; import { defineTask } from "@workglow/a2a/tasks";
    const at = (name) => new URL(name, import.meta.url);
    const input = { type: "object", properties: { invoice: { type: "string" } } };
    defineTask({ type: "Order", input, async run({ invoice }, { step }) {
      const act = (name) => step(name, () => appendFileSync(at("acts"), name + invoice + " "));
      await act("charge");
      return step("ship", () => existsSync(at("down")) ? Promise.reject(new Error("No van.")) : "shipped").catch(
        async (error) => {
          if (invoice === "A") await act("refund");
          throw error;
        });
    } });`;
  const files = [...filesOf(bank, "invoice\nA\nB\n"), "--store", bank.at("runs.db")];
  const run = [...bank.run, "--import", bank.write("order.js", code), ...files, "--concurrency", "1"];
  bank.write("down", "");
  await runCommand(run);
  expect((await runCommand([...run, "--retry-failed"])).stderr).toMatch(/Row 2: .*undone with --retry-from 2=STEP/);
  bank.remove("down");
  const [noRow, unknown] = await Promise.all(
    ["order/charge", "9=order/charge"].map((value) => runCommand([...run, "--retry-from", value])),
  );
  expect([noRow.code, noRow.stderr]).toEqual([2, expect.stringContaining("Give a row's number")]);
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining("has no row 9")]);
  const named = [...run, "--retry-from", "2=order/charge"];
  expect((await runCommand(named)).stderr).toContain("1 completed, 1 failed");
  expect((await runCommand([...named, "--retry-failed"])).code).toBe(0);
  expect([bank.read("acts"), linesOf(bank)]).toEqual([
    "chargeA refundA chargeB chargeA ",
    ["A,shipped,", "B,shipped,"],
  ]);
}, 90_000);

test("batches in two stores share no step key", async () => {
  const bank = await keep(payments(graphOf({ pay: "Key" })));
  const keyIn = async (month: string): Promise<string> => {
    const files = filesOf(bank, `invoice\n${month}\n`, `${month}.csv`, `${month}.jsonl`);
    await runCommand([...bank.run, ...files, "--store", bank.at(`${month}.db`)]);
    return JSON.parse(bank.read(`${month}.jsonl`)).key;
  };
  const [march, april] = await Promise.all([keyIn("march"), keyIn("april")]);
  expect(march).toMatch(/\.0\/pay$/);
  expect(april).not.toBe(march);
}, 60_000);

test("a stored batch knows its rows under another name and line ending, and names what has changed", async () => {
  const bank = await keep(payments());
  const run = (rows: string, name: string, ...more: string[]) =>
    runCommand([...bank.run, ...filesOf(bank, rows, name), "--store", bank.at("runs.db"), ...more]);
  await run(ROWS, "rows.csv");
  const renamed = await run(ROWS.replaceAll("\n", "\r\n").replaceAll(",", ";"), "copy.csv");
  expect([renamed.code, renamed.stderr]).toEqual([0, expect.stringContaining("4 had ended earlier")]);
  bank.write("graph.json", graphOf({ settle: "Pay" }));
  const changed = await run(ROWS.replace("4", "40"), "fixed.csv");
  expect([changed.code, changed.stderr]).toEqual([2, expect.stringMatching(/graph\.json.*\n.*fixed\.csv.*rows\.csv/)]);
  expect(bank.ledger()).toHaveLength(4);
  await run("invoice,amount\nE,5\n", "next.csv", "--batch", "next");
  expect(bank.ledger().slice(4)).toEqual(["E"]);
}, 90_000);

test("a workflow in code is the same batch in each process", async () => {
  const bank = await keep(payments());
  const code = `import { Workflow } from "@workglow/task-graph"; import { Pay } from "./tasks.js";
    export default new Workflow().addTask(Pay);`;
  const run = ["run", bank.write("pay.js", code), ...filesOf(bank, ROWS), "--store", bank.at("runs.db")];
  expect([(await runCommand(run)).code, (await runCommand(run)).code, bank.ledger().length]).toEqual([0, 0, 4]);
});

test("call sends each row to a skill's ports, and a retry takes the new token", async () => {
  const type = defineTask({ code: STRING, n: NUMBER }, { label: STRING }, ({ code, n }) => ({
    label: `${code}×${n * 2}`,
  }));
  const descriptor = { ...DESCRIPTOR, task: { type } };
  const { url } = await keep(startA2AHttpServer({ descriptor, token: "open-sesame", port: 0 }));
  const folder = await keep(payments());
  const call = ["call", url, ...filesOf(folder, "Code\tN\n007\t2\n", "rows.tsv", "out.jsonl")];
  call.push("--store", folder.at("runs.db"));
  expect((await runCommand(call)).code).toBe(1);
  expect((await runCommand([...call, "--retry-failed"], { env: { A2A_TOKEN: "open-sesame" } })).code).toBe(0);
  expect(JSON.parse(folder.read("out.jsonl"))).toEqual({ Code: "007", N: "2", label: "007×4", error: null });
});

test("call sends a text column to an agent with no schema, and a question is no answer", async () => {
  const agent = await serveAgent({ token: null }, (turn) => {
    turn.chunk(`re: ${turn.text}`);
    if (turn.text === "vague") turn.status("INPUT_REQUIRED");
  });
  const folder = await keep(payments());
  const { code } = await runCommand(["call", agent.url, ...filesOf(folder, "id,Text\n1,hello\n2,vague\n")]);
  expect([code, ...folder.read("out.csv").split("\n")]).toEqual([
    3,
    "id,Text,output.text,error",
    "1,hello,re: hello,",
    expect.stringMatching(/^2,vague,,unanswered: The agent waits for an answer \(--task /),
    "",
  ]);
});

test("a question from a graph's last agent is no answer either", async () => {
  const agent = await serveAgent({ token: null }, (turn) => turn.status("INPUT_REQUIRED"));
  const folder = await keep(payments());
  const graph = graphOf({ ask: { type: "A2AAgentTask", defaults: { agentUrl: agent.url } } });
  const file = folder.write("ask.json", JSON.stringify(graph));
  const { code } = await runCommand(["run", file, ...filesOf(folder, "prompt\nvague\n")]);
  expect([code, linesOf(folder)]).toEqual([3, [expect.stringContaining("The agent waits for an answer")]]);
});
