import { agent, createToolkit } from "@workglow/a2a/tools";

const toolkit = await createToolkit({ agents: [agent(process.argv[2])] });
const { output } = await toolkit.execute(toolkit.tools()[0].name, { task: "hello" });
console.log(output);
await toolkit.close();
