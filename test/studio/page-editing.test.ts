import { Workflow } from "@workglow/task-graph";
import { describe, expect, test } from "vitest";
import { loadTasks } from "../../src/cli/load-tasks.ts";
import { lacksChromium } from "../support/chromium.ts";
import { until } from "../support/http-agent.ts";
import { graphOf } from "../support/studio.ts";
import { useStudioInChromium } from "../support/studio-visit.ts";
import { downUrl, startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();

describe.skipIf(lacksChromium)("editing in Chromium", () => {
  const visit = useStudioInChromium();

  test("a wire that does not fit is refused with the reason, and one that fits is made", async () => {
    const { ui } = await visit();
    await ui.page.getByText("Start with an agent").waitFor();
    await ui.dropTask("Upper Case", 180, 200);
    await ui.dropTask("Add", 560, 140);
    await ui.dropTask("Trim", 560, 380);
    await ui.wire(ui.port("Upper Case", "output text"), ui.port("Add", "input a"));
    expect(await ui.page.getByRole("alert").textContent()).toBe("text gives string, but a takes number.");
    expect(await ui.wires.count()).toBe(0);
    await ui.wire(ui.port("Trim", "input text"), ui.port("Upper Case", "output text"));
    await ui.page.getByLabel("Upper Case text to Trim text").waitFor({ state: "attached" });
  });

  test("the keyboard duplicates, deletes, undoes, redoes, copies and pastes, but not from inside a field", async () => {
    const { ui } = await visit();
    const after = async (keys: string, count: number): Promise<void> => {
      await ui.page.keyboard.press(keys);
      await until(async () => (await ui.nodes.count()) === count);
    };
    await ui.dropTask("Trim", 200, 200);
    await ui.fill("Trim", "text", "abc");
    await after("Backspace", 1);
    await ui.node("Trim").getByText("ab", { exact: true }).waitFor();
    await ui.select("Trim");
    await after("ControlOrMeta+D", 2);
    await after("Delete", 1);
    await after("ControlOrMeta+Z", 2);
    await after("ControlOrMeta+Shift+Z", 1);
    await after("ControlOrMeta+A", 1);
    await after("ControlOrMeta+X", 0);
    await after("ControlOrMeta+V", 1);
    expect(await ui.node("Trim").textContent()).toContain("ab");
  });

  test("a reload loses no unsaved work, and a moved node is saved where it was left", async () => {
    const { studio, ui } = await visit(
      { "a.json": graphOf([{ id: "odd", type: "Odd", config: { knob: 1 } }]) },
      { graph: "a.json" },
    );
    await ui.node("Odd").getByText("No task is registered as Odd").waitFor();
    await ui.dropTask("Trim", 160, 80);
    await ui.fill("Trim", "text", "not saved yet");
    await ui
      .node("Odd")
      .locator("header")
      .dragTo(ui.canvas, { targetPosition: { x: 600, y: 600 }, steps: 3 });
    await ui.page.reload();
    await ui.node("Trim").getByText("not saved yet").waitFor();
    expect(studio.read("a.json").tasks).toHaveLength(1);

    await ui.page.keyboard.press("ControlOrMeta+S");
    await ui.page.getByText("Saved a.json").waitFor();
    const [odd, trim] = studio.read("a.json").tasks;
    expect(odd).toMatchObject({ id: "odd", type: "Odd", config: { knob: 1 } });
    expect(odd.config.extras.position.y).toBeGreaterThan(150);
    expect(trim.defaults).toEqual({ text: "not saved yet" });
    expect(await ui.page.getByText("Unsaved", { exact: true }).count()).toBe(0);
  });

  test("a graph written in code opens laid out", async () => {
    await loadTasks();
    const { StringTrimTask, StringUpperCaseTask } = await import("@workglow/tasks");
    const graph = new Workflow().addTask(StringTrimTask).addTask(StringUpperCaseTask).toJSON();
    const { ui } = await visit({ "code.json": graph }, { graph: "code.json" });
    await until(async () => (await ui.wires.count()) === 3);
    // Measured in one go, since the view may still be fitting itself to the window.
    const boxes = await ui.nodes.evaluateAll((nodes) =>
      nodes.map((node) => ({ title: node.ariaLabel, ...node.getBoundingClientRect().toJSON() })),
    );
    boxes.sort((a, b) => a.left - b.left);
    expect(boxes.map(({ title }) => title)).toEqual(["Input", "Trim", "Upper Case", "Output"]);
    for (const [index, box] of boxes.slice(1).entries()) expect(box.left).toBeGreaterThan(boxes[index].right);
  });

  test("an agent that is down says so on its node, and takes its ports once it is put right", async () => {
    const schemaOf = (name: string) => ({ type: "object", properties: { [name]: { type: "string" } } });
    const skills = ["city", "sea"].map((id) => ({
      id,
      name: `By ${id}`,
      description: "",
      tags: [],
      inputSchema: schemaOf(id),
    }));
    const peer = await keep(startTalkingPeer({ skills }));
    const { ui } = await visit();
    await ui.page.getByLabel("Agent URL").fill(await downUrl());
    await ui.press("Add agent");
    await ui.nodes.getByRole("alert").waitFor();
    await ui.panel.getByLabel("agentUrl").fill(peer.url);
    await ui.press("Read its card");
    await ui.port("Weather Desk", "input city").waitFor();
    await ui.panel.getByLabel("skill").selectOption("By sea");
    await ui.port("Weather Desk", "input sea").waitFor();
    expect(await ui.port("Weather Desk", "input city").count()).toBe(0);
    await ui.node("Weather Desk").getByText("more ports").click();
    await ui.port("Weather Desk", "output contextId").waitFor();
  });
});
