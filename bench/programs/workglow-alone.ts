// Workglow's own run of a saved task, with no server: load it, as each turn must, and run it.
import { createTaskFromGraphJSON } from "@workglow/task-graph";
import { obey } from "./control.ts";
import "./tasks.ts";

await obey({
  work: async (prompt) => (await createTaskFromGraphJSON({ id: "task", type: "EchoTask" }).run({ prompt })).text,
});
