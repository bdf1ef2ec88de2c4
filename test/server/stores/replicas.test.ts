import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { A2AServerOptions } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { runFaults } from "../../support/fault-run.ts";
import {
  DESCRIPTOR,
  forever,
  type Script,
  saying,
  serveAgent,
  type TestAgent,
  until,
} from "../../support/http-agent.ts";
import { noPostgres, POSTGRES, query } from "../../support/postgres.ts";
import { PROCESS_TEST_MS, replicasOf } from "../../support/replicas.ts";
import { useStores } from "../../support/stores.ts";
import {
  AT_ONCE,
  callsTo,
  chunksOf,
  codeOf,
  gate,
  historyOf,
  memoryOf,
  outline,
  signalOf,
  stateOf,
} from "../../support/task-calls.ts";
import { useTeardown } from "../../support/teardown.ts";

const stores = useStores();
const { keep } = useTeardown();

async function twoReplicas(script: Script, options: Partial<A2AServerOptions> = {}): Promise<[TestAgent, TestAgent]> {
  const taskStore = await stores.postgresUrl();
  return Promise.all([serveAgent({ taskStore, ...options }, script), serveAgent({ taskStore, ...options }, script)]);
}

/** Passes connections on to the test's database, `latency` ms away. Once armed, it loses the next commit's answer. */
async function startRelay(database: string, latency = 0): Promise<{ url: string; armed: boolean; close(): void }> {
  const url = new URL(database);
  const target = Number(url.port);
  const sockets: Socket[] = [];
  const server = createServer((near) => {
    const far = connect(target, "127.0.0.1");
    let wroteLog = false;
    sockets.push(near, far);
    near.on("data", (bytes) => {
      wroteLog ||= relay.armed && bytes.includes('insert into "a2a_log"');
      far.write(bytes);
    });
    far.on("data", (bytes) => {
      if (!(wroteLog && bytes.includes("COMMIT"))) return void setTimeout(() => near.write(bytes), latency);
      relay.armed = false;
      near.destroy();
    });
    for (const socket of [near, far])
      socket.on("error", () => {}).on("close", () => (socket === near ? far : near).destroy());
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  url.port = String((server.address() as AddressInfo).port);
  const close = (): void => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  const relay = { url: url.href, armed: false, close };
  return relay;
}

describe.skipIf(noPostgres)(`replicas on ${POSTGRES}`, () => {
  test("show a running turn to a subscriber on another, which keeps it alive past its caller's hang-up", async () => {
    const [a, b] = await twoReplicas(forever);
    const caller = await callsTo(a).stream("go");
    a.turns[0]?.chunk("early");
    await until(async () => chunksOf(await callsTo(b).get(caller.task.id)).length === 1);
    const { task, ended } = await callsTo(b).subscribe(caller.task.id);
    await callsTo(a).get(task.id);
    caller.hangUp();
    await until(() => (a.turns[0]?.request.context.state.get("a2a.requestSignal") as AbortSignal | undefined)?.aborted);
    a.turns[0]?.chunk("late");
    a.turns[0]?.status("COMPLETED");
    expect([chunksOf(task), outline(await ended)]).toEqual([["early"], ["task", "late", "COMPLETED"]]);
  });

  test("carry a cancel to the turn that another runs", async () => {
    const [a, b] = await twoReplicas(forever);
    const { task } = await callsTo(a).stream("go");
    expect(stateOf((await b.rpc("CancelTask", { id: task.id })).result)).toBe("CANCELED");
    await until(() => signalOf(a.turns[0]).aborted);
  });

  test("never let a completion overtake an acknowledged cancel", async () => {
    const [a, b] = await twoReplicas((turn) => new Promise((resolve) => setTimeout(resolve, Number(turn.text))));
    for (let delay = 0; delay < 30; delay++) {
      const { task, ended } = await callsTo(a).stream(String(delay));
      const { result } = await b.rpc("CancelTask", { id: task.id });
      const state = result ? "CANCELED" : "COMPLETED";
      expect([outline(await ended).at(-1), stateOf(await callsTo(b).get(task.id))]).toEqual([state, state]);
    }
  });

  test("take turns at one task's messages, and share its context", async () => {
    const [a, b] = await twoReplicas(async (turn) => {
      const [count = 0] = (await memoryOf(turn).read("count")) as number[];
      await memoryOf(turn).replace("count", count + 1);
      turn.chunk(`${turn.text}:${count}`);
      turn.status("INPUT_REQUIRED");
    });
    const { id } = await callsTo(a).send("start");
    const texts = [..."abcdef"];
    const tasks = await Promise.all(texts.map((text, index) => callsTo(index % 2 ? a : b).send(text, { taskId: id })));
    const history = historyOf(await callsTo(b).get(id));
    expect(tasks.flatMap(chunksOf)).toEqual(texts.map((text) => `${text}:${history.indexOf(text)}`));
  });

  test("take a returnImmediately turn that a busy one accepted", async () => {
    const [a, b] = await twoReplicas((turn) => (turn.text === "busy" ? forever(turn) : undefined), {
      limits: { concurrentTurns: 1 },
    });
    await callsTo(a).stream("busy");
    await callsTo(a).reach((await callsTo(a).send("job", {}, AT_ONCE)).id, "COMPLETED");
    expect(b.turns.map((turn) => [turn.text, turn.request.context.user?.isAuthenticated])).toEqual([["job", true]]);
  });

  test("run a returnImmediately turn though other callers never leave a slot free", async () => {
    const agent = await serveAgent({ taskStore: await stores.postgresUrl(), limits: { concurrentTurns: 1 } }, (turn) =>
      turn.text === "job" ? undefined : forever(turn),
    );
    const calls = callsTo(agent);
    await calls.stream("busy");
    await calls.send("job", {}, AT_ONCE);
    await until(async () => {
      const ran = agent.turns.length;
      await calls.stream("busy");
      agent.turns.at(-1)?.status("COMPLETED");
      await until(() => agent.turns.length > ran);
      return agent.turns.some((turn) => turn.text === "job");
    });
  });

  test("store large results that come together in commits small enough for a slow link", async () => {
    const taskStore = await stores.postgresUrl();
    const together = gate();
    const agent = await serveAgent({ taskStore }, async (turn) => {
      await together.passed;
      turn.chunk("x".repeat(3_000_000));
    });
    const sent = Array.from({ length: 6 }, () => callsTo(agent).send("go"));
    await until(() => agent.turns.length === sent.length);
    together.open();
    await Promise.all(sent);
    const commits = await query(taskStore, "select sum(length(entries)) as size from a2a_log group by xmin::text");
    expect(Math.max(...commits.map(({ size }) => Number(size)))).toBeLessThan(8_000_000);
  });

  test(
    "run a killed one's turn again only once, however many notice",
    async () => {
      const taskStore = await stores.postgresUrl();
      const replicas = await keep(replicasOf({ taskStore, limits: { replicaTimeout: 1500 } }));
      const doomed = await replicas.start();
      const { task } = await callsTo(doomed).stream("1 60000");
      const options = { taskStore, limits: { replicaTimeout: 1500 }, descriptor: { ...DESCRIPTOR, idempotent: true } };
      const others = await Promise.all([1, 2, 3].map(() => serveAgent(options)));
      await doomed.kill();
      expect(chunksOf(await callsTo(others[0] as TestAgent).reach(task.id, "COMPLETED"))).toEqual(["echo: 1 60000"]);
      expect(others.flatMap((agent) => agent.turns)).toHaveLength(1);
    },
    PROCESS_TEST_MS,
  );

  test(
    "end a killed one's turn, and tell its subscribers",
    async () => {
      const replicas = await keep(
        replicasOf({ taskStore: await stores.postgresUrl(), limits: { replicaTimeout: 1500 } }),
      );
      const [doomed, survivor] = await Promise.all([replicas.start(), replicas.start()]);
      const { task } = await callsTo(doomed).stream("1 60000");
      const { ended } = await callsTo(survivor).subscribe(task.id);
      await doomed.kill();
      expect(codeOf((await ended).at(-1).statusUpdate)).toBe("interrupted");
      expect(replicas.runs()).toHaveLength(1);
    },
    PROCESS_TEST_MS,
  );

  test(
    "notice a killed one though the database is a network away",
    async () => {
      const options = { taskStore: await stores.postgresUrl(), limits: { replicaTimeout: 3000 } };
      const doomed = await (await keep(replicasOf(options))).start();
      const relay = await keep(startRelay(options.taskStore, 50));
      const survivor = await serveAgent({ ...options, taskStore: relay.url });
      const { task } = await callsTo(doomed).stream("1 60000");
      await doomed.kill();
      expect(codeOf(await callsTo(survivor).reach(task.id, "FAILED"))).toBe("interrupted");
      await survivor.close();
    },
    PROCESS_TEST_MS,
  );

  test("refuse requests while the database is away, and then go on with nothing lost", async () => {
    const postgres = await stores.postgres();
    const { passed, open } = gate();
    const script: Script = async (turn) => {
      await passed;
      turn.chunk("during");
      await memoryOf(turn).append("said", turn.text);
      turn.chunk("after");
    };
    const [a, b] = await twoReplicas(script, { limits: { replicaTimeout: 2000 } });
    const caller = await callsTo(a).stream("go");
    const subscriber = await callsTo(b).subscribe(caller.task.id);
    await postgres.crash();
    try {
      open();
      const refusals = await Promise.all([
        a.post({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: saying("refused") }),
        callsTo(b).post("GetTask", { id: caller.task.id }),
      ]);
      expect(refusals.map(({ status, headers }) => [status, headers.get("retry-after")])).toEqual([
        [503, "1"],
        [503, "1"],
      ]);
      expect((await fetch(new URL("/readyz", a.url))).status).toBe(503);
      // Longer than a replica may be silent: neither must take the other for dead.
      await new Promise((resolve) => setTimeout(resolve, 2500));
    } finally {
      await postgres.start();
    }
    for (const { ended } of [caller, subscriber])
      expect(outline(await ended).slice(-3)).toEqual(["during", "after", "COMPLETED"]);
    expect(stateOf(await callsTo(b).send("again"))).toBe("COMPLETED");
    expect(a.turns.map((turn) => turn.text)).toEqual(["go"]);
  });

  test("neither lose nor double a write whose commit went unanswered", async () => {
    const relay = await keep(startRelay(await stores.postgresUrl()));
    const agent = await serveAgent({ taskStore: relay.url }, forever);
    relay.armed = true;
    const { task, events, ended } = await callsTo(agent).stream("go");
    await until(() => events.length === 2);
    expect(relay.armed).toBe(false);
    relay.armed = true;
    agent.turns[0]?.chunk("once");
    agent.turns[0]?.status("COMPLETED");
    expect(outline(await ended)).toEqual(["task", "WORKING", "once", "COMPLETED"]);
    expect([relay.armed, agent.turns.length, chunksOf(await callsTo(agent).get(task.id))]).toEqual([
      false,
      1,
      ["once"],
    ]);
    await agent.close();
  });

  test("do not start on a database that cannot be opened, and do not show its password", async () => {
    const url = (await stores.postgresUrl()).replace("postgres@", "postgres:hunter2@");
    const message = await serveAgent({ taskStore: `${url}_missing` }).catch((error) => error.message);
    expect(message).toMatch(/^The task store at postgres:\/\/127.0.0.1:\d+\/\w+ cannot be opened: .* does not exist$/);
  });

  test(
    "come through kills, cancels, hang-ups and a database restart with every promise kept",
    async () => {
      const report = await runFaults(await stores.postgres(), { seed: 1, turns: 150, kills: 2, replicaTimeout: 3000 });
      expect(report.violations).toEqual([]);
      expect([report.kills, report.restarts]).toEqual([2, 1]);
      for (const outcome of ["completed", "canceled", "hung_up"]) expect(report.outcomes[outcome]).toBeGreaterThan(0);
    },
    2 * PROCESS_TEST_MS,
  );
});
