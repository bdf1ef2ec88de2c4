import type { ReactNode } from "react";
import type { JsonObject } from "../../../util/json.ts";
import { changeLoop, loopComparisonOf } from "../../editor/conditions.ts";
import type { NodeView } from "../../editor/views.ts";
import { type GraphNode, idOf } from "../../graph/graph.ts";
import { Section } from "../controls.tsx";
import { changeNode } from "../state/forms.ts";
import { ComparisonFields } from "./comparison-fields.tsx";
import { NodeField } from "./node-field.tsx";

const COUNT = { type: "integer", minimum: 1 };
const ON_ITEM_ERROR = { undefined: "Default (stop)", stop: "Stop", collect: "Go on, and list it under errors" };
const ON_MISSING_VALUE = {
  undefined: "Default (leave it out, and warn)",
  omit: "Leave it out",
  null: "Put null there",
};
const ON_LIMIT = { undefined: "Default (go on, and warn)", continue: "Go on", fail: "Fail" };
const LOOP_FIELDS = {
  field: "config.conditionField",
  operator: "config.conditionOperator",
  value: "config.conditionValue",
};

/** A file may say "unbounded". */
function limitOf(node: GraphNode, description: string): JsonObject {
  return { ...(node.config?.maxIterations === "unbounded" ? { type: ["string", "integer"] } : COUNT), description };
}

export function ForEachSettings({ view: { node } }: { view: NodeView }): ReactNode {
  return (
    <Section title="Items">
      <NodeField node={node} path={["config", "concurrencyLimit"]} label="At a time" schema={COUNT} />
      <NodeField
        node={node}
        path={["config", "maxIterations"]}
        label="Most items"
        schema={limitOf(node, "A longer list is refused.")}
      />
      <NodeField
        node={node}
        path={["config", "extras", "onItemError"]}
        label="If an item fails"
        schema={{ enum: ["stop", "collect"] }}
        words={ON_ITEM_ERROR}
      />
      <NodeField
        node={node}
        path={["config", "extras", "onMissingValue"]}
        label="If a value is missing"
        schema={{ enum: ["omit", "null"] }}
        words={ON_MISSING_VALUE}
      />
    </Section>
  );
}

export function LoopSettings({ view: { node, outputs } }: { view: NodeView }): ReactNode {
  return (
    <Section title="Repeat while">
      <ComparisonFields
        comparison={loopComparisonOf(node)}
        ports={outputs.ports.map(({ name }) => name).filter((name) => !name.startsWith("["))}
        at={LOOP_FIELDS}
        onChange={(change) => changeNode(idOf(node), (before) => changeLoop(before, change))}
      />
      <p className="hint">Tested on each round's outputs, which are the next round's inputs.</p>
      <NodeField node={node} path={["config", "maxIterations"]} label="Most rounds" schema={limitOf(node, "")} />
      <NodeField
        node={node}
        path={["config", "extras", "onLimit"]}
        label="If they run out"
        schema={{ enum: ["continue", "fail"] }}
        words={ON_LIMIT}
      />
    </Section>
  );
}
