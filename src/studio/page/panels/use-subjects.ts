import type { NodeView } from "../../editor/views.ts";
import { useStudio } from "../use-studio.ts";

/** The nodes that a tab speaks of: the selected ones, or with none selected, those that `byDefault` picks. */
export function useSubjects(byDefault: (view: NodeView) => boolean): NodeView[] {
  const views = useStudio((state) => state.views);
  const selected = useStudio((state) => state.selected);
  const chosen = [...selected].flatMap((id) => views.get(id) ?? []);
  return chosen.length > 0 ? chosen : [...views.values()].filter(byDefault);
}
