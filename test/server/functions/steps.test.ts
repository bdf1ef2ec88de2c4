import { copyFileSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { connect } from "@workglow/a2a/client";
import { CallerError, createA2AApp } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { agentOf, statesOf, useRuns } from "../../support/defined-agents.ts";
import { until } from "../../support/http-agent.ts";
import { useStores } from "../../support/stores.ts";

const stores = useStores();
const open = useRuns();
const fail = (message, fields = {}) => Promise.reject(Object.assign(new Error(message), fields));

stores.describeDatabases("a function", (create) => {
  test("goes on in another process, with no step, default or refinement repeated", async () => {
    const [store, seen] = [await create(), []];
    const agent = agentOf({
      input: z.object({
        cents: z.string().transform((text) => Number(text) * 100),
        ticket: z.string().default(() => crypto.randomUUID()),
        order: z.string().refine(async (order) => seen.push(`checked ${order}`)),
      }),
      output: z.object({ cents: z.number(), isSame: z.boolean() }),
      async run({ cents, ticket }, { step, approve }) {
        const held = await step("hold", () => (seen.push("hold") ? { ticket, at: new Date(5) } : undefined));
        await Promise.all([0, 1].map((index) => step(`part[${index}]`, () => seen.push(`part ${index}`))));
        if (await approve("large", `Pay ${cents}?`)) await step("pay", ({ key }) => seen.push(key));
        return { cents, isSame: held.ticket === ticket && held.at.getTime() === 5 };
      },
    });
    const before = await open(store);
    const run = await before.run(agent, { cents: "7", order: "A" }, { id: "r-1" });
    expect(run.questions).toMatchObject([{ path: "large", message: "Pay 700?", for: "operator" }]);
    await before.close();
    const done = await (await open(store)).reply(run);
    expect(done.output).toEqual({ cents: 700, isSame: true });
    expect(seen).toEqual(["checked A", "hold", "part 0", "part 1", "r-1/pay"]);
    expect(statesOf(done)).toEqual(["hold", "part[0]", "part[1]", "large", "pay"].map((path) => `${path} completed`));
  });

  test("catches another agent's failure by its fields, on a replay too", async () => {
    const [store, caught] = [await create(), []];
    const descriptor = agentOf({
      id: "insurer",
      run: () => Promise.reject(new CallerError("No cover.", "not_covered")),
    });
    const insurer = createA2AApp({ token: null, descriptor });
    const agent = agentOf({
      async run(_, { step, approve }) {
        const peer = connect("http://localhost", { fetch: insurer.fetch });
        await step("claim", ({ key }) => peer.call({ prompt: "A-17" }, { messageId: key })).catch((error) =>
          caught.push({ ...error }),
        );
        return String(await approve("anyway", "Pay anyway?"));
      },
    });
    const before = await open(store);
    const run = await before.run(agent, { prompt: "" });
    await before.close();
    await insurer.close();
    await (await open(store)).reply(run);
    expect(caught[0]).toMatchObject({
      name: "RemoteTaskError",
      failureCode: "not_covered",
      taskState: "TASK_STATE_FAILED",
      reason: expect.stringContaining("No cover."),
      taskId: expect.any(String),
      wasAccepted: true,
    });
    expect(caught).toEqual([caught[0], caught[0]]);
  });
});

describe("a step", () => {
  test("is retried by its policy, with the same key", async () => {
    const keys = [];
    const pay = ({ key }) => (keys.push(key) < 3 ? fail("busy") : "paid");
    const run = await (await open()).run(
      agentOf((_, { step }) => step("pay", pay, { retry: { attempts: 3, delay: 1 } })),
    );
    expect([run.output, run.steps[0].attempt, keys]).toEqual([{ text: "paid" }, 3, Array(3).fill(`${run.id}/pay`)]);
  });

  test("throws the same error after a park, and no catch or finally sees the park", async () => {
    const [runs, seen] = [await open(), []];
    class Declined extends Error {}
    let signal: AbortSignal;
    const agent = agentOf(async (_, context) => {
      ({ signal } = context);
      await context
        .step("card", () => Promise.reject(Object.assign(new Declined("No funds."), { code: "funds" })))
        .catch((error) => seen.push([error.message, error.code, error instanceof Declined]));
      try {
        await context.approve("invoice", "Send an invoice?");
      } catch {
        seen.push("caught");
      } finally {
        seen.push("finally");
      }
    });
    const run = await runs.run(agent);
    expect([signal.aborted, seen.length]).toEqual([true, 1]);
    expect((await runs.reply(run)).state).toBe("completed");
    expect(seen).toEqual([["No funds.", "funds", false], ["No funds.", "funds", false], "finally"]);
  });

  test.each([
    ['Two steps are named "a"', ({ step, approve }) => step("a", () => 1).then(() => approve("a", "?"))],
    [
      '"b" is started inside another step',
      ({ step }) => step("a", () => setImmediate().then(() => step("b", () => 1))),
    ],
    ["retries: is not a known field", ({ step }) => step("a", () => 1, { retries: 2 })],
    ['The step "a" needs a function', ({ step }) => step("a", Promise.resolve())],
    ['The question "Pay?" needs a message', ({ approve }) => approve("Pay?")],
    ["A step's name is one line", ({ step }) => step("", () => 1)],
  ])("fails its run, past any catch: %s", async (words, misuse) => {
    let isPaid = false;
    const agent = agentOf(async (_, context) => {
      await misuse(context).catch(() => {});
      await context.step("pay", () => (isPaid = true));
    });
    const { error } = await (await open()).run(agent);
    expect([error.message, isPaid]).toEqual([expect.stringContaining(words), false]);
  });

  test("that nobody awaits still ends first, and its failure fails the run", async () => {
    const agent = agentOf((_, { step }) => void step("mail", () => setImmediate().then(() => fail("No such box."))));
    expect((await (await open()).run(agent)).error).toMatchObject({ path: "mail", message: "No such box." });
  });

  test("beside one that fails is let end, while a question is withdrawn", async () => {
    const [runs, paid] = [await open(), []];
    let isDown = true;
    const agent = agentOf(async (_, { step, approve }) => {
      await Promise.all([
        step("a", () => (isDown ? fail("down") : paid.push("a"))),
        step("b", () => setTimeout(10).then(() => paid.push("b"))),
        approve("c", "?"),
      ]);
    });
    const run = await runs.run(agent);
    expect([statesOf(run), run.error.path]).toEqual([["a failed", "b completed", "c canceled"], "a"]);
    isDown = false;
    expect([(await runs.reply(await runs.again(run))).state, paid]).toEqual(["completed", ["b", "a"]]);
  });

  test("that a forgotten branch starts is run too, while its question fails the run", async () => {
    const [runs, sent] = [await open(), []];
    const forgets = (next) =>
      agentOf((_, context) => void context.step("find", () => setTimeout(5)).then(() => next(context)));
    const run = await runs.run(forgets(({ step }) => step("mail", () => sent.push("mail"))));
    expect([run.state, sent]).toEqual(["completed", ["mail"]]);
    const { error } = await runs.run(forgets(({ approve }) => approve("pay", "Pay?")));
    expect(error.message).toContain('"pay" is asked after the function has returned');
  });

  test("ends in the same order after a park, so a race has the same winner", async () => {
    const [runs, booked] = [await open(), []];
    const agent = agentOf(async (_, { step, approve }) => {
      const fastEnded = Promise.withResolvers();
      const slow = step("slow", () => fastEnded.promise.then(() => "slow"));
      const fast = step("login", () => 0).then(() => step("fast", () => "fast"));
      const winner = await Promise.race([slow, fast]);
      fastEnded.resolve(undefined);
      await step(`book ${winner}`, () => booked.push(winner));
      await approve("pay", `Pay ${winner}?`);
      return winner;
    });
    expect([(await runs.reply(await runs.run(agent))).output, booked]).toEqual([{ text: "fast" }, ["fast"]]);
  });

  test("is stored before the function goes on, so a crash between steps cuts none off", async () => {
    const [store, copy] = [stores.sqlite(), stores.sqlite()];
    let crash = () => {
      for (const suffix of ["", "-wal"]) copyFileSync(store + suffix, copy + suffix);
      crash = () => {};
    };
    const agent = agentOf(async (_, { step }) => {
      const receipt = await step("pay", () => "R-1");
      crash();
      return receipt;
    });
    const { id } = await (await open(store)).run(agent);
    expect((await (await open(copy)).wait(id)).output).toEqual({ text: "R-1" });
  });

  test("may be one of thousands in a loop", async () => {
    const agent = agentOf(async (_, { step }) => {
      let sum = 0;
      for (let index = 0; index < 2000; index++) sum += await step(`add[${index}]`, () => index);
      return String(sum);
    });
    expect((await (await open()).run(agent)).output).toEqual({ text: "1999000" });
  });
});

describe("a retry", () => {
  test("from a step keeps those before and beside it, even within one millisecond", async () => {
    const [runs, seen] = [await open(), []];
    const agent = agentOf(async (_, { step }) => {
      const take = (name) => step(name, () => seen.push(name));
      await take("a");
      await Promise.all([take("b"), take("c")]);
      await take("d");
    });
    await runs.again(await runs.run(agent), { from: "b" });
    expect(seen.join("")).toBe("abcdbd");
  });

  test("does not build on a step that a catch block may have undone", async () => {
    const [runs, seen] = [await open(), []];
    const agent = agentOf(async (_, { step }) => {
      await step("reserve", () => seen.push("reserve"));
      try {
        await step("pay", () => (seen.includes("release") ? seen.push("pay") : fail("down")));
      } catch (error) {
        await step("release", () => seen.push("release"));
        throw error;
      }
    });
    const run = await runs.run(agent);
    await expect(runs.retry(run.id)).rejects.toThrow('After "pay" failed, "release" ran');
    expect((await runs.again(run, { from: "reserve" })).state).toBe("completed");
    expect(seen).toEqual(["reserve", "release", "reserve", "pay"]);
  });

  test("repeats no step that finished after the one that failed, and keeps the key and the input", async () => {
    const [runs, seen] = [await open(), []];
    const agent = agentOf({
      input: z.object({ ticket: z.string().default(() => crypto.randomUUID()) }),
      async run({ ticket }, { step }) {
        try {
          await step("pay", ({ key }) => (seen.push(`${key} ${ticket}`) === 1 ? fail("down") : 0));
        } finally {
          await step("log", () => seen.push("log"));
        }
      },
    });
    expect((await runs.again(await runs.run(agent, {}), { from: "pay" })).state).toBe("completed");
    expect(seen).toEqual([seen[0], "log", seen[0]]);
  });
});

describe("after a stop", () => {
  /** Stops the runs while `hang` is under way, and opens them again. */
  async function cutOff(run, options = {}) {
    const store = stores.sqlite();
    let calls = 0;
    const hang = () => (++calls === 1 ? new Promise(() => {}) : "second");
    const before = await open(store);
    const { id } = await before.start(agentOf({ ...options, run: (_, context) => run(hang, context) }), { prompt: "" });
    await until(() => calls === 1);
    await before.close({ grace: 0 });
    const runs = await open(store);
    return { runs, run: await runs.wait(id), calls: () => calls };
  }

  test("a step that was under way is not guessed at, whatever catches it", async () => {
    const { runs, run, calls } = await cutOff((hang, { step }) => step("pay", hang).catch(() => "caught"));
    expect(run.error).toMatchObject({ code: "interrupted", path: "pay" });
    await expect(runs.retry(run.id, { outputs: { pay: { receipt: "R-1" } } })).rejects.toThrow("as { result }");
    const done = await runs.again(run, { outputs: { pay: { result: "R-1" } } });
    expect([done.output, calls()]).toEqual([{ text: "R-1" }, 1]);
  });

  test("with grace, the step under way ends, and the next is left to the next process", async () => {
    const [store, seen] = [stores.sqlite(), []];
    const gate = Promise.withResolvers();
    const agent = agentOf(async (_, { step }) => {
      await step("a", () => seen.push("a") && gate.promise);
      await step("b", () => seen.push("b"));
    });
    const before = await open(store);
    const { id } = await before.start(agent, { prompt: "" });
    await until(() => seen.length === 1);
    const closing = before.close({ grace: 600 });
    await setTimeout(350);
    gate.resolve(undefined);
    await closing;
    expect(seen).toEqual(["a"]);
    expect([(await (await open(store)).wait(id)).state, seen]).toEqual(["completed", ["a", "b"]]);
  });

  test("a canceled run starts no other step, and its retry names the one that was cut off", async () => {
    const [runs, seen] = [await open(), []];
    const wait = ({ signal }) => seen.push("a") && setTimeout(60_000, undefined, { signal });
    const agent = agentOf((_, { step }) => step("a", wait).catch(() => step("b", () => seen.push("b"))));
    const { id } = await runs.start(agent, { prompt: "" });
    await until(() => seen.length === 1);
    await runs.cancel(id);
    expect([(await runs.wait(id)).state, seen]).toEqual(["canceled", ["a"]]);
    await expect(runs.retry(id)).rejects.toThrow('it cut off "a", which');
  });

  test("an idempotent step runs again", async () => {
    const { run } = await cutOff((hang, { step }) => step("pay", hang, { idempotent: true }));
    expect(run.output).toEqual({ text: "second" });
  });

  test("a function that has begun no step runs again only if it is idempotent", async () => {
    expect((await cutOff((hang) => hang())).run.error.code).toBe("interrupted");
    expect((await cutOff((hang) => hang(), { idempotent: true })).run.output).toEqual({ text: "second" });
  });
});

describe("after a deploy", () => {
  async function deployed(before, after) {
    const [store, id] = [stores.sqlite(), crypto.randomUUID()];
    const first = await open(store);
    const run = await first.run(agentOf((_, context) => before(context), id));
    await first.close();
    agentOf((_, context) => after(context), id);
    const runs = await open(store);
    return { runs, run: await runs.reply(run) };
  }

  test("a renamed step does not run, until an operator says what it is", async () => {
    const paid = [];
    const flow =
      (name) =>
      async ({ step, approve }) => {
        const receipt = await step(name, () => `R-${paid.push(name)}`);
        await approve("ship", "Ship?");
        return receipt;
      };
    const { runs, run } = await deployed(flow("pay"), flow("charge"));
    expect(run.error).toMatchObject({
      code: "graph_changed",
      path: "charge",
      message: expect.stringContaining('"pay"'),
    });
    const done = await runs.again(run, { outputs: { charge: { result: "R-1" } } });
    expect([done.output, paid]).toEqual([{ text: "R-1" }, ["pay"]]);
  });

  test("unchanged code may work long outside a step, and a changed helper still runs no step twice", async () => {
    const [store, paid] = [stores.sqlite(), []];
    let [delay, name] = [0, "pay"];
    const slow = agentOf(async (_, { step, approve }) => {
      const shipping = approve("ship", "Ship?").then(() => step("send", () => "sent"));
      return String(
        await Promise.all([
          shipping,
          (delay ? setTimeout(delay) : Promise.resolve()).then(() => step("log", () => "logged")),
        ]),
      );
    });
    const renamed = agentOf(async (_, { step, approve }) => {
      await step(name, () => paid.push(name));
      await approve("ship", "Ship?");
    });
    const runs = await open(store, { turnTime: 4500 });
    const parked = await Promise.all([runs.run(slow), runs.run(renamed)]);
    [delay, name] = [3200, "charge"];
    const [done, failed] = await Promise.all(parked.map((run) => runs.reply(run)));
    expect([done.output, paid]).toEqual([{ text: "sent,logged" }, ["pay"]]);
    expect(failed.error).toMatchObject({ code: "graph_changed", path: "charge" });
  });

  test("an approval does not hold for other words", async () => {
    const flow =
      (message) =>
      async ({ approve }) =>
        String(await approve("large", message));
    const { runs, run } = await deployed(flow("Pay 600?"), flow("Pay 900?"));
    expect(run.error).toMatchObject({ code: "graph_changed", path: "large" });
    expect((await runs.again(run)).questions).toMatchObject([{ message: "Pay 900?" }]);
  });

  test("a step's result does not pass for an approval", async () => {
    const { run } = await deployed(
      ({ step, approve }) => step("check", () => true).then(() => approve("ship", "Ship?")),
      ({ approve }) => approve("check", "Pay?"),
    );
    expect(run.error).toMatchObject({ code: "graph_changed", path: "check" });
  });

  test("new steps run once the stored ones are passed, in whatever order", async () => {
    const { run } = await deployed(
      ({ approve }) => approve("ship", "Ship?"),
      async ({ step, approve }) =>
        String(await Promise.all([step("mail", () => "sent"), setTimeout(20).then(() => approve("ship", "Ship?"))])),
    );
    expect(run.output).toEqual({ text: "sent,true" });
  });
});

describe("given outputs", () => {
  const agent = agentOf(async (_, { step, approve, ask }) => {
    if (!(await approve("large", "Pay?"))) return "no";
    const paid = await Promise.all([0, 1].map((index) => step(`pay[${index}]`, () => "real")));
    return `${paid} ${await ask("note", "A note?")}`;
  });
  const outputs = { large: { result: true }, pay: { result: "any" }, "pay[1]": { result: "one" } };

  test("stand for steps and questions, also across a park", async () => {
    const runs = await open();
    const asked = await runs.run(agent, undefined, { outputs });
    expect((await runs.reply(asked, { content: { answer: "Hi" } })).output).toEqual({ text: "any,one Hi" });
    const run = await runs.run(agent, undefined, { outputs: { ...outputs, note: { result: "Bye" } } });
    expect([run.output, run.steps.every(({ given }) => given)]).toEqual([{ text: "any,one Bye" }, true]);
  });

  test("never pass in silence if they are wrong", async () => {
    const runs = await open();
    const run = (outputs) => runs.run(agent, undefined, { outputs });
    await expect(run({ pay: { receipt: "R-1" } })).rejects.toThrow("as { result }");
    expect((await run({ large: { result: "false" } })).error.message).toContain("It is an approval");
    expect((await run({ large: { result: false }, lrage: {} })).error.message).toContain('Did you mean "large"?');
  });
});

describe("a question", () => {
  test("is asked again until its answer passes the schema's refinements", async () => {
    const runs = await open();
    const even = z
      .int()
      .refine(async (count) => count % 2 === 0, "Give an even number.")
      .transform((count) => count / 2);
    const first = await runs.run(agentOf(async (_, { ask }) => `${await ask("count", "How many?", even)} pairs`));
    expect(first.questions).toMatchObject([{ for: "caller", schema: { properties: { answer: { type: "integer" } } } }]);
    const second = await runs.reply(first, { content: { answer: 3 } });
    expect(second.questions[0].message).toBe("That answer does not fit: Give an even number.\nHow many?");
    expect((await runs.reply(second, { content: { answer: 4 } })).output).toEqual({ text: "2 pairs" });
  });

  test("that is declined, or has no answer in time, gives false or throws", async () => {
    const runs = await open();
    const agent = agentOf(async (_, { ask, approve }) => {
      const codeOf = (error) => error instanceof CallerError && error.code;
      return String([
        await approve("a", "?", { answerWithin: 1, onNoAnswer: "decline" }),
        await approve("b", "?", { answerWithin: 1 }).catch(codeOf),
        await approve("c", "?", { person: "maria" }),
        await ask("d", "?").catch(codeOf),
      ]);
    });
    const run = await runs.run(agent);
    expect(run.questions).toMatchObject([{ path: "c", person: "maria" }]);
    const done = await runs.reply(await runs.reply(run, { content: { approved: false } }), { action: "decline" });
    expect(done.output).toEqual({ text: "false,no_answer,false,declined" });
  });
});

test("start refuses a bad value by name, and does not check a known run's again", async () => {
  const [runs, taken] = [await open(), new Set()];
  const order = z.string().refine(async (id) => !taken.has(id), "It is refunded already.");
  const agent = agentOf({
    skills: {
      hello: { run: () => "hi" },
      refund: { input: z.object({ order }), run: ({ order }) => void taken.add(order) },
    },
  });
  const start = (id) => runs.run(agent, { order: "A" }, { id, skill: "refund" });
  expect([(await start("r")).state, (await start("r")).state]).toEqual(["completed", "completed"]);
  await expect(start("s")).rejects.toThrow('The port "order" misses its schema: It is refunded already.');
  await expect(runs.start(agent, {}, { skill: "refnud" })).rejects.toThrow('Did you mean "refund"?');
  expect((await runs.run(agent)).output).toEqual({ text: "hi" });
});
