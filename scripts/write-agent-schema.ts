import { writeFileSync } from "node:fs";
import { agentFileJsonSchema } from "../src/util/agent-file-schema.ts";

writeFileSync(new URL("../agent.schema.json", import.meta.url), JSON.stringify(agentFileJsonSchema(), null, 2));
