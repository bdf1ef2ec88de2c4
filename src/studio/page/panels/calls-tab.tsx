import { ArrowDownLeft, ArrowLeftRight, ArrowUpRight } from "lucide-react";
import { Fragment, memo, type ReactNode, useState } from "react";
import type { WireEntry } from "../../../client/types.ts";
import { durationInWords } from "../../editor/status.ts";
import { summaryOf } from "../../editor/timeline.ts";
import type { NodeView } from "../../editor/views.ts";
import { AGENT_TYPE, idOf } from "../../graph/graph.ts";
import { MAX_TIMELINE_ENTRIES, runOfNode } from "../../run/run-state.ts";
import { Blank, Section } from "../controls.tsx";
import { useStudio } from "../use-studio.ts";
import { Tree } from "../values/tree.tsx";
import { CardView } from "./card-view.tsx";
import { useSubjects } from "./use-subjects.ts";

const isAgent = (view: NodeView): boolean => view.node.type === AGENT_TYPE;

const Entry = memo(function Entry({ entry, since }: { entry: WireEntry; since: number }): ReactNode {
  const [open, setOpen] = useState(false);
  const { direction, at, url, status, headers, body } = entry;
  const { heading, detail } = summaryOf(entry);
  return (
    <li data-direction={direction}>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          {direction === "out" ? <ArrowUpRight aria-label="Sent" /> : <ArrowDownLeft aria-label="Received" />}
          <strong>{heading}</strong>
          <span>{detail}</span>
          <time>{durationInWords(at - since)}</time>
        </summary>
        {open && <Tree value={JSON.parse(JSON.stringify({ url, status, headers, body }))} depth={6} />}
      </details>
    </li>
  );
});

function Calls({ view }: { view: NodeView }): ReactNode {
  const id = idOf(view.node);
  const run = useStudio((state) => runOfNode(state.run, id));
  const cardAsRead = useStudio((state) => state.cards.get(id)?.card);
  const { timeline = [], leftOut = 0, card = cardAsRead } = run ?? {};
  const gapAt = MAX_TIMELINE_ENTRIES / 2;
  // The end of a long stream changes whole with each batch, so it is drawn once the stream is over.
  const shown = leftOut > 0 && run?.status === "streaming" ? timeline.slice(0, gapAt + 1) : timeline;
  return (
    <Section title={view.title} action={timeline.length > 0 && <small>{timeline.length + leftOut} messages</small>}>
      {card !== undefined && <CardView card={card} />}
      {timeline.length === 0 && (
        <p className="hint">Run the graph to see what goes out to this agent, and what comes back.</p>
      )}
      <ol className="timeline">
        {shown.map((entry, index) => (
          <Fragment key={index < gapAt ? index : index + leftOut}>
            {index === gapAt && leftOut > 0 && (
              <li className="hint">{leftOut.toLocaleString("en")} messages are left out here.</li>
            )}
            <Entry entry={entry} since={timeline[0]?.at ?? 0} />
          </Fragment>
        ))}
      </ol>
    </Section>
  );
}

export function CallsTab(): ReactNode {
  const agents = useSubjects(isAgent).filter(isAgent);
  if (agents.length === 0)
    return <Blank icon={ArrowLeftRight}>Select an agent to see its card, and each A2A message of its last call.</Blank>;
  return agents.map((view) => <Calls key={idOf(view.node)} view={view} />);
}
