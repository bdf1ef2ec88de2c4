import { context, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { afterEach, expect, test } from "vitest";
import { saying, serveAgent, until } from "../../support/http-agent.ts";
import { useStores } from "../../support/stores.ts";
import { AT_ONCE } from "../../support/task-calls.ts";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

afterEach(() => {
  trace.disable();
  context.disable();
});

useStores().describeEach("a turn's span", (create) => {
  test("is in the caller's trace, holds the executor's spans, and marks a failure", async () => {
    const exporter = new InMemorySpanExporter();
    trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
    context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    const agent = await serveAgent({ taskStore: await create() }, async () => {
      await new Promise((resolve) => setImmediate(resolve));
      trace.getTracer("test").startSpan("inner").end();
      throw new Error("no");
    });
    const { result } = await agent.rpc("SendMessage", saying("hi", {}, AT_ONCE), {
      traceparent: `00-${TRACE}-00f067aa0ba902b7-01`,
    });
    const named = (name: string) => exporter.getFinishedSpans().find((span) => span.name === name);
    await until(() => named("a2a.turn"));
    const turn = named("a2a.turn");
    expect([turn?.spanContext().traceId, turn?.status.code]).toEqual([TRACE, SpanStatusCode.ERROR]);
    expect(turn?.attributes).toMatchObject({ "a2a.task.id": result.task.id, "a2a.task.state": "TASK_STATE_FAILED" });
    expect(named("inner")?.parentSpanContext?.spanId).toBe(turn?.spanContext().spanId);
  });
});
