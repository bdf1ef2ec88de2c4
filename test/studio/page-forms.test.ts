import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../support/chromium.ts";
import { type Json, until } from "../support/http-agent.ts";
import { agentNode, graphOf, type TestStudio } from "../support/studio.ts";
import type { StudioPage } from "../support/studio-page.ts";
import { useStudioInChromium } from "../support/studio-visit.ts";
import { startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();

const schemaOf = (properties: object, required: string[] = []) => ({ type: "object", properties, required });
const input = (properties: object, defaults: object = {}, required: string[] = []) => {
  const schema = schemaOf(properties, required);
  return { id: "in", type: "InputTask", defaults, config: { inputSchema: schema, outputSchema: schema } };
};
const NUMBER = { type: "number" };
const STRING = { type: "string" };

const field = (ui: StudioPage, label: string): Locator => ui.panel.getByLabel(label, { exact: true });
const hasFocus = (control: Locator) => until(() => control.evaluate((element) => element === document.activeElement));
const holds = (control: Locator, text: string) => until(async () => (await control.inputValue()) === text);

/** Saves by the keyboard, and gives the file's nodes by id, and its wires. */
async function save({ studio, ui }: { studio: TestStudio; ui: StudioPage }): Promise<Json> {
  await Promise.all([ui.page.waitForResponse(/api\/save$/), ui.page.keyboard.press("ControlOrMeta+S")]);
  const { tasks, dataflows } = studio.read("a.json");
  const wires = dataflows.map((wire: Json) => `${wire.sourceTaskPortId} > ${wire.targetTaskPortId}`);
  return { ...Object.fromEntries(tasks.map((node: Json) => [node.id, node])), wires };
}

describe.skipIf(lacksChromium)("forms in Chromium", () => {
  const visit = useStudioInChromium();
  const open = (graph: Json) => visit({ "a.json": graph }, { graph: "a.json" });

  test("Run and Serve stop at a problem inside a group, and text that is no number is kept and never used", async () => {
    const subgraph = graphOf([input({ a: NUMBER }, { a: 2 }), { id: "add", type: "ScalarAddTask" }], "in.a > add.a");
    const visited = await open(graphOf([{ id: "group", type: "GraphAsTask", subgraph }]));
    const { studio, ui } = visited;
    const problems = ui.page.getByRole("region", { name: "Problems" });
    await ui.node("Group").getByLabel("Has a problem").waitFor();
    await ui.press("Serve");
    await hasFocus(field(ui, "b"));
    await ui.page.getByText("Not served. b needs a value, or a wire.").waitFor();

    await ui.page.keyboard.type("1,100");
    await ui.clickCanvas();
    await ui.press("Run");
    await hasFocus(field(ui, "b"));
    await ui.page.keyboard.press("ControlOrMeta+S");
    await ui.page.getByText(/^Not saved\. “b”: Write a number/).waitFor();
    expect(studio.read("a.json").tasks[0].subgraph.tasks[1].defaults).toBeUndefined();

    await ui.page.reload();
    await problems.getByRole("button", { name: /problem/ }).click();
    await problems.getByRole("button", { name: /Group › Add “b”: Write a number/ }).press("Enter");
    await hasFocus(field(ui, "b"));
    expect(await field(ui, "b").inputValue()).toBe("1,100");
    await field(ui, "b").fill("1100");
    await problems.getByText("No problems").waitFor();
    await ui.press("Run");
    await ui.runIs("Done");
    await ui.node("Add").getByText("1102").waitFor();
  });

  test("lists, objects, false, empty text and files are set without JSON, and a wired port shows its value", async () => {
    const ports = {
      tags: { type: "array", items: NUMBER },
      who: schemaOf({ city: STRING }),
      urgent: { type: "boolean" },
      note: STRING,
      scan: { type: "object", contentMediaType: "*/*" },
      a: NUMBER,
    };
    const add = { id: "add", type: "ScalarAddTask", defaults: { a: 5, b: 1 } };
    const visited = await open(graphOf([input(ports, { a: 1 }, ["urgent", "note"]), add], "in.a > add.a"));
    const { ui } = visited;
    const { keyboard } = ui.page;
    await ui.select("Input");
    await ui.press("Add an item");
    await keyboard.type("7");
    await ui.press("JSON: tags");
    await field(ui, "tags").fill("[7, 8");
    await ui.select("Add");
    expect(await field(ui, "a").inputValue()).toBe("5");
    await ui.press("Clear: a");
    await ui.press("Run");
    await hasFocus(field(ui, "tags"));
    await keyboard.press("End");
    await keyboard.type("]");
    await ui.press("JSON: tags");
    expect(await field(ui, "tags 2").inputValue()).toBe("8");

    await ui.press("Set who");
    await field(ui, "city").fill("Oslo");
    await field(ui, "urgent").selectOption("false");
    await ui.press("Set empty: note");
    const [chooser] = await Promise.all([ui.page.waitForEvent("filechooser"), field(ui, "Choose scan").press("Enter")]);
    await chooser.setFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("hi") });
    await ui.panel.getByText("a.txt").waitFor();
    const saved = await save(visited);
    const scan = { name: "a.txt", mediaType: "text/plain", base64: btoa("hi") };
    expect(saved.in.defaults).toEqual({ a: 1, tags: [7, 8], who: { city: "Oslo" }, urgent: false, note: "", scan });
    expect(saved.add.defaults).toEqual({ b: 1 });

    await field(ui, "Port name").last().fill("amount");
    expect((await save(visited)).wires).toEqual(["amount > a"]);
    await ui.press("Run");
    await ui.runIs("Done");
  });

  test("If, Ask a person, Loop, For each and a node's policy are set in forms, and wires follow", async () => {
    const branches = [{ id: "1", field: "n", operator: "is_true" }];
    const body = graphOf([input({ n: NUMBER })]);
    const visited = await open(
      graphOf(
        [
          input({ n: NUMBER }, { n: 900 }),
          { id: "if", type: "ConditionalTask", config: { conditionConfig: { branches } } },
          { id: "ask", type: "HumanInputTask", config: { contentSchema: schemaOf({ answer: STRING }) } },
          { id: "loop", type: "WhileTask", config: { maxIterations: 3 }, subgraph: body },
          { id: "each", type: "MapTask", config: { maxIterations: 3 }, subgraph: body },
          { id: "out", type: "OutputTask" },
        ],
        ...["in.n > if.n", "if.n_1 > loop.n", "if.n_else > each.n", "ask.answer > out.said"],
      ),
    );
    const { ui } = visited;
    await ui.select("If");
    await ui.press("Add a way");
    await ui.page.keyboard.press("Tab");
    await ui.page.keyboard.type("is more");
    await field(ui, "Value").fill("1,100");
    await field(ui, "Way 2").getByText("must be a number").waitFor();
    await field(ui, "Value").fill("1100");
    await ui.press("Move way 2 up");
    await field(ui, "Retry").check();
    await field(ui, "First wait").fill("2");
    await field(ui, "May run again").uncheck();
    await field(ui, "Error port").check();
    await ui.node("If").getByText("error", { exact: true }).waitFor();

    await ui.select("Ask a person");
    await field(ui, "Field name").fill("size");
    await ui.page.keyboard.press("Tab");
    await field(ui, "Kind of size").selectOption("Choice");
    await field(ui, "Option 2").fill("Large");
    await field(ui, "Answer within").fill("2");
    await field(ui, "Unit of Answer within").selectOption("days");
    await field(ui, "If nobody answers").selectOption("Go on, as declined");
    await ui.select("Loop");
    await field(ui, "Field").fill("n");
    await field(ui, "Comparison").selectOption("is less than");
    await field(ui, "Value").fill("5");
    await field(ui, "If they run out").selectOption("Fail");
    await ui.select("For each");
    await field(ui, "At a time").fill("4");
    await field(ui, "If a value is missing").selectOption("Put null there");
    await field(ui, "If an item fails").selectOption("Go on, and list it under errors");

    const saved = await save(visited);
    expect(saved.if.config).toMatchObject({
      conditionConfig: { branches: [{ field: "n", operator: "greater_than", value: "1100" }, ...branches] },
      extras: { retry: { attempts: 3, delay: 2000 }, idempotent: false },
    });
    expect(saved.ask.config).toMatchObject({
      contentSchema: { properties: { size: { type: "string", enum: ["One", "Large"] } } },
      extras: { answerWithin: 172_800_000, onNoAnswer: "decline" },
    });
    expect(saved.loop.config).toMatchObject({
      conditionField: "n",
      conditionOperator: "less_than",
      conditionValue: "5",
      extras: { onLimit: "fail" },
    });
    expect(saved.each.config).toMatchObject({
      concurrencyLimit: 4,
      extras: { onItemError: "collect", onMissingValue: "null" },
    });
    expect(saved.wires).toEqual(["n > n", "n_2 > n", "n_else > n", "size > said"]);
  });

  test("an Approval is set in its form, shows the amount, and a denial never reads as accepted", async () => {
    const approval = { id: "ok", type: "HumanApprovalTask" };
    const visited = await open(
      graphOf(
        [input({ n: NUMBER }, { n: 900 }), approval, { id: "out", type: "OutputTask" }],
        "ok.action > out.action",
        "ok.reason > out.reason",
      ),
    );
    const { ui } = visited;
    await ui.wire(ui.port("Input", "output n"), ui.port("Approval", "input prompt"));
    await ui.fill("Approval", "Message", "Pay this?");
    await field(ui, "Who is asked").fill("finance");
    await field(ui, "Answer within").fill("2");
    await field(ui, "If nobody answers").selectOption("Go on, as declined");
    expect((await save(visited)).ok.config).toMatchObject({
      message: "Pay this?",
      targetHumanId: "finance",
      extras: { answerWithin: 120_000, onNoAnswer: "decline" },
    });
    await ui.press("Run");
    const question = ui.page.getByRole("form", { name: "Question" });
    await question.getByText("Pay this? 900").waitFor();
    await question.getByLabel("reason").fill("Too much");
    await ui.press("Deny");
    await ui.runIs("Unfinished");
    expect(await ui.node("Output").locator(".node-value").allTextContents()).toEqual([
      "action decline",
      "reason Too much",
    ]);
  });

  test("a node that is wrapped in For each gets rows for its items, and a new note takes the typing", async () => {
    const { ui } = await open(graphOf([{ id: "upper", type: "StringUpperCaseTask", defaults: { text: "a" } }]));
    await ui.select("Upper Case");
    await ui.press("Wrap in For each");
    await ui.panel.getByRole("button", { name: /^Add/ }).click();
    await field(ui, "item 2").fill("b");
    await ui.press("Run");
    await ui.node("For each").getByText("2 of 2 items").click();
    await ui.panel.getByRole("option", { name: /B$/ }).waitFor();
    await ui.press("Sticky note");
    await hasFocus(ui.page.getByLabel("Note", { exact: true }));
  });

  test("credentials come from the card, a file is dropped on an agent, and a new URL brings new ports", async () => {
    const skillWith = (port: string) => [
      { id: "s", name: "S", description: "", tags: [], inputSchema: schemaOf({ [port]: STRING }) },
    ];
    const flows = { clientCredentials: { tokenUrl: "https://id.example/token", scopes: { read: "", admin: "" } } };
    const securitySchemes = {
      key: { apiKeySecurityScheme: { location: "header", name: "X-Desk-Key" } },
      oauth: { oauth2SecurityScheme: { flows } },
    };
    const securityRequirements = [{ schemes: { oauth: { list: ["read"] } } }];
    const [desk, other] = await Promise.all([
      keep(startTalkingPeer({ securitySchemes, securityRequirements, skills: skillWith("city") })),
      keep(startTalkingPeer({ name: "Sea Desk", skills: skillWith("sea") })),
    ]);
    const visited = await open(graphOf([agentNode("desk", other.url)]));
    const { ui } = visited;
    await ui.select("A2A agent");
    await ui.press("Read its card");
    await ui.port("Sea Desk", "input sea").waitFor();
    await field(ui, "agentUrl").fill(desk.url);
    await ui.nodes.getByLabel("input sea").waitFor({ state: "detached" });
    await ui.page.keyboard.press("Tab");
    await ui.port("Weather Desk", "input city").waitFor();

    await ui.press("API key in X-Desk-Key");
    await hasFocus(field(ui, "Value of X-Desk-Key"));
    await ui.panel.getByText("WEATHER_DESK_API_KEY is not set").waitFor();
    await ui.press("OAuth");
    const dataTransfer = await ui.page.evaluateHandle(() => {
      const dropped = new DataTransfer();
      dropped.items.add(new File(["a,b"], "rows.csv", { type: "text/csv" }));
      return dropped;
    });
    await ui.node("Weather Desk").dispatchEvent("drop", { dataTransfer });
    await ui.panel.getByText("rows.csv").waitFor();
    const { config, defaults } = (await save(visited)).desk;
    expect(config.headers).toEqual({ "X-Desk-Key": "${WEATHER_DESK_API_KEY}" });
    expect(config.oauth).toEqual({
      tokenUrl: "https://id.example/token",
      clientId: "${WEATHER_DESK_CLIENT_ID}",
      clientSecret: "${WEATHER_DESK_CLIENT_SECRET}",
      scope: "read",
    });
    expect(defaults.files).toEqual([{ name: "rows.csv", mediaType: "text/csv", base64: btoa("a,b") }]);

    await field(ui, "tokenUrl").fill("");
    await ui.press("Run");
    await hasFocus(field(ui, "tokenUrl"));
  });

  test("each thing that was done is one undo, from a field or a menu too, however late a card comes", async () => {
    const peer = await keep(startTalkingPeer());
    const { ui } = await open(graphOf([input({ n: NUMBER, ok: { type: "boolean" } })]));
    const { keyboard } = ui.page;
    await ui.select("Input");
    await field(ui, "n").pressSequentially("12");
    await keyboard.press("Tab");
    await field(ui, "n").press("End");
    await keyboard.type("34");
    await field(ui, "ok").focus();
    await field(ui, "ok").selectOption("true");
    await field(ui, "ok").selectOption("false");
    const undoTo = async (label: string, value: string): Promise<void> => {
      await keyboard.press("ControlOrMeta+Z");
      await holds(field(ui, label), value);
    };
    await undoTo("ok", "0");
    await undoTo("ok", "-1");
    await field(ui, "n").focus();
    await undoTo("n", "12");
    await undoTo("n", "");

    const cards = Promise.withResolvers<void>();
    await ui.page.route("**/api/discover", (route) => cards.promise.then(() => route.continue()));
    await ui.paste(`${peer.url} ${peer.url}`);
    await until(async () => (await ui.nodes.count()) === 3);
    await keyboard.press("ControlOrMeta+Z");
    await until(async () => (await ui.nodes.count()) === 1);
    const answered = ui.page.waitForResponse(/api\/discover$/);
    cards.resolve();
    await answered;
    await keyboard.press("ControlOrMeta+Shift+Z");
    await until(async () => (await ui.node("Weather Desk").count()) === 2);
    await keyboard.press("ControlOrMeta+Z");
    await until(async () => (await ui.nodes.count()) === 1);
    expect(await ui.page.getByRole("button", { name: "Undo" }).isDisabled()).toBe(true);
  });
});
