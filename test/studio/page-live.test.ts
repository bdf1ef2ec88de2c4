import { RemoteAgent } from "@workglow/a2a/client";
import { defineAgent, startA2AHttpServer } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../support/chromium.ts";
import { liveServer } from "../support/live-server.ts";
import { expenses, OPERATORS } from "../support/operated-agent.ts";
import { graphOf } from "../support/saved-agent.ts";
import { useStores } from "../support/stores.ts";
import { useStudioInChromium } from "../support/studio-visit.ts";
import { useTeardown } from "../support/teardown.ts";

const stores = useStores();
const { keep } = useTeardown();

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const MARKUP = "<img src=x onerror=alert(1)>";
const refunds = defineAgent({
  id: "refunds",
  name: "Refunds",
  description: "Refunds an order.",
  async run({ prompt }, { step, approve }) {
    await step("look-up", () => 40);
    return (await approve("finance", `Refund ${prompt}?`)) ? "Refunded." : "Kept.";
  },
});

/** Two agents on SQLite. `start` starts them again on the same port. */
async function serveTwo() {
  const { graph, bank } = expenses();
  const agents = [{ id: "expenses", name: "Expenses", description: "Pays.", graph }, refunds];
  const options = { token: null, agents, taskStore: stores.sqlite(), logger: SILENT };
  const start = (port, operators = OPERATORS) => keep(startA2AHttpServer({ ...options, port, operators }));
  const server = await start(0);
  const send = async (agent, message) => {
    const { taskId } = await new RemoteAgent({ url: server.agents[agent].url }).send(message);
    return server.agents[agent].runs.wait(taskId);
  };
  return { server, bank, send, start: (operators?) => start(server.port, operators) };
}

describe.skipIf(lacksChromium)("the studio on a live server, in Chromium", () => {
  const visit = useStudioInChromium();
  const partsOf = ({ page }) => ({
    where: page.getByRole("status", { name: "What the page shows" }),
    view: page.getByRole("region", { name: "The open run" }),
    state: page.getByRole("status", { name: "The run's state" }),
    closed: page.getByRole("status", { name: "Closed question" }),
    row: (text) => page.getByRole("listbox").getByRole("option").filter({ hasText: text }),
    openInbox: () => page.getByRole("button", { name: /^Inbox/ }).click(),
  });

  test("a function that threw outside its steps is retried once the operator says that none was undone", async () => {
    const seen: string[] = [];
    const descriptor = defineAgent({
      id: "orders",
      name: "Orders",
      description: "Charges an order.",
      async run(_, { step }) {
        await step("charge", () => seen.push("charge"));
        if (seen.push("check") < 3) throw new Error("The stock list is down.");
        return "Charged.";
      },
    });
    const options = { token: null, descriptor, taskStore: stores.sqlite(), logger: SILENT };
    const server = await keep(startA2AHttpServer({ ...options, port: 0, operators: OPERATORS }));
    await new RemoteAgent({ url: server.url }).send({ text: "A-17" });
    const { ui } = await visit({}, { server: liveServer(`127.0.0.1:${server.port}`) });
    const { state, row } = partsOf(ui);
    await ui.page.getByRole("button", { name: /^Runs/ }).click();
    await row("Failed").click();
    await ui.press("Retry");
    await ui.press("Start the retry");
    await ui.press("No step was undone. Retry");
    await state.getByText("Completed").waitFor();
    expect(seen).toEqual(["charge", "check", "check"]);
  });

  test("an operator answers, retries and cancels from the inbox, and is told who else has answered", async () => {
    const { server, bank, send } = await serveTwo();
    const [expense, refund] = [
      await send("expenses", { data: { amount: 700 } }),
      await send("refunds", { text: MARKUP }),
    ];
    const { ui } = await visit({}, { server: liveServer(`127.0.0.1:${server.port}`) });
    const { where, view, state, closed, row, openInbox } = partsOf(ui);
    await openInbox();
    await where.getByText("Live server").waitFor();

    await row(`Refund ${MARKUP}?`).click();
    await view.getByRole("form", { name: "Question" }).getByText(`Refund ${MARKUP}?`).waitFor();
    await view.getByRole("treeitem").getByText("look-up").waitFor();
    const no = { questionId: refund.questions[0].id, content: { approved: false }, by: "omar" };
    await server.agents.refunds.runs.answer(refund.id, no);
    await closed.getByText("Declined by omar").waitFor();
    expect(await closed.innerText()).toContain("Somebody has answered already");

    bank.isDown = true;
    await row("Pay this hidden expense?").click();
    await ui.press("Allow");
    await closed.getByText("Your answer was taken").waitFor();
    await state.getByText("Failed").waitFor();
    bank.isDown = false;
    await ui.press("Retry");
    await ui.press("Start the retry");
    await state.getByText("Completed").waitFor();
    const { acts } = await server.agents.expenses.runs.get(expense.id);
    expect([bank.paid, acts]).toMatchObject([[700], [{ by: "maria" }, { act: "retry", by: "maria" }]]);

    await send("expenses", { data: { amount: 900 } });
    await row("Pay this hidden expense?").click();
    await ui.press("Cancel run");
    await ui.press("Stop the run");
    await closed.getByText("The run is canceled").waitFor();
    await ui.page.getByText("No run waits for an answer.").waitFor();
  });

  test("a server that stops is not shown as live, and the typed answer outlasts its restart", async () => {
    const { server, bank, send, start } = await serveTwo();
    await send("refunds", { text: "A-17" });
    await send("expenses", { data: { amount: 700 } });
    const { ui } = await visit({}, { server: liveServer(`127.0.0.1:${server.port}`) });
    const { where, view, state, row } = partsOf(ui);
    await ui.page.goto(`${ui.page.url()}#runs=server`);
    await ui.page.reload();
    await ui.page.getByLabel("Agent", { exact: true }).selectOption("Expenses");
    await ui.page.getByText("1 run", { exact: true }).waitFor();
    await row("expenses").click();
    await view.getByRole("textbox", { name: "reason" }).fill("Agreed by phone");

    await server.close({ grace: 0 });
    await where.getByText("Not live").waitFor();
    await view.getByText(/This is the run as it was on .* is down/).waitFor();
    await ui.press("Allow");
    await view
      .getByRole("form", { name: "Question" })
      .getByText(/is down/)
      .waitFor();
    const changed = await start({ maria: "another-token" });
    await view.getByText(/This is the run as it was on .* refused the token/).waitFor();
    await changed.close({ grace: 0 });

    await start();
    await where.getByText("Live server").waitFor();
    await ui.press("Allow");
    await state.getByText("Completed").waitFor();
    await view.getByRole("complementary").getByText("Agreed by phone").waitFor();
    expect(bank.paid).toEqual([700]);

    await ui.press("Open a copy");
    await ui.page.getByText("This is a copy, with 2 outputs pinned.").waitFor();
    expect(await where.count()).toBe(0);
    await ui.press("Run");
    await ui.runIs("Done");
    expect(bank.paid).toEqual([700]);
  });

  test("the inbox has the questions of the studio's own runs", async () => {
    const graph = graphOf({ ask: { type: "HumanApprovalTask", config: { message: "Go on?" } } });
    const { ui } = await visit({ "ask.json": graph }, { graph: "ask.json" });
    const { where, state, row, openInbox } = partsOf(ui);
    await ui.press("Run");
    await ui.runIs("Waiting");
    await openInbox();
    await where.getByText("This studio").waitFor();
    await row("Go on?").click();
    await ui.press("Allow");
    await state.getByText("Completed").waitFor();
    await ui.press("Editor");
    await ui.runIs("Done");

    await ui.press("Run");
    await ui.runIs("Waiting");
    await openInbox();
    await row("Go on?").click();
    await ui.press("Deny");
    await ui.press("Editor");
    // The Approval's `action` port.
    await ui.page.getByText("decline", { exact: true }).filter({ visible: true }).first().waitFor();
  });
});
