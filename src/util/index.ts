export type { ContextMemory } from "./context-memory.ts";
export type { FileValue } from "./file-value.ts";
export type { Logger } from "./logger.ts";
