export { BoundedTaskStore, type BoundedTaskStoreOptions } from "./bounded-task-store.ts";
export type { Store } from "./store.ts";
