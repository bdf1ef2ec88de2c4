// Workglow's own run of a saved task, with no server.
import { obey } from "./control.ts";
import { loadAndRunEcho } from "./tasks.ts";

await obey({ work: loadAndRunEcho });
