import { useStore } from "zustand";
import { type State, store } from "./state/store.ts";

/** Draws the component again when what it selects changes. */
export function useStudio<T>(select: (state: State) => T): T {
  return useStore(store, select);
}
