import { memo, type ReactNode } from "react";
import type { CardInfo } from "../../../client/index.ts";
import { excerpt } from "../../../util/printable.ts";
import { Tree } from "../values/tree.tsx";

/** What a card says that bears on a call. The rest is in the tree below it. */
export const CardView = memo(function CardView({ card }: { card: CardInfo }): ReactNode {
  const facts = {
    Agent: `${card.name} ${card.version}`,
    Speaks: [...new Set(card.interfaces.map(({ binding, version }) => `${binding} ${version}`))].join(", "),
    Streams: card.streaming ? "Yes" : "No",
    "Asks for": card.security.join(", or ") || "No credentials",
    Skills: card.skills.map((skill) => skill.name).join(", ") || "None",
  };
  return (
    <div className="card-facts">
      <dl>
        {Object.entries(facts).map(([name, fact]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{excerpt(fact)}</dd>
          </div>
        ))}
      </dl>
      <Tree value={{ card }} depth={0} />
    </div>
  );
});
