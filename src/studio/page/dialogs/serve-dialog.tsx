import { FileJson } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, CopyButton, Problem } from "../controls.tsx";
import { currentListing, serveAs, servedHere, stopServing, writeAgentFile } from "../state/serving.ts";
import { useStudio } from "../use-studio.ts";
import { Modal } from "./modal.tsx";

function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="field">
      <div className="field-head">{label}</div>
      <div className="copyable">
        <input readOnly aria-label={label} value={text} onFocus={(event) => event.target.select()} />
        <CopyButton label={`Copy the ${label}`} text={text} />
      </div>
    </div>
  );
}

export function ServeDialog({ close }: { close: () => void }): ReactNode {
  const served = useStudio(servedHere);
  const [listing, setListing] = useState(currentListing);
  const [outcome, setOutcome] = useState<{ done?: string; error?: string }>({});
  const report = (work: Promise<string>): Promise<void> =>
    work.then(
      (done) => setOutcome({ done }),
      (error: Error) => setOutcome({ error: error.message }),
    );
  const update = (): Promise<void> => report(serveAs(listing).then(() => "The agent now runs the graph as it stands."));
  const write = (): Promise<void> =>
    report(writeAgentFile(listing).then((path) => `Written. Serve it with: workglow-a2a serve ${path}`));
  const stop = (): Promise<void> =>
    stopServing().then(
      () => close(),
      (error: Error) => setOutcome({ error: error.message }),
    );
  if (!served) return null;
  return (
    <Modal title="Serving as an agent" onClose={close} onSubmit={update}>
      <p className="muted">
        Paste its URL into another graph, and it is a node with this graph's ports. It answers on this machine, until
        the studio stops.
      </p>
      <Copyable label="Card URL" text={served.cardUrl} />
      <Copyable label="Token" text={served.token} />
      <hr />
      <label className="field">
        <span className="field-head">Name</span>
        <input
          required
          value={listing.name}
          onChange={(event) => setListing({ ...listing, name: event.target.value })}
        />
      </label>
      <label className="field">
        <span className="field-head">Description</span>
        <textarea
          rows={1}
          value={listing.description}
          onChange={(event) => setListing({ ...listing, description: event.target.value })}
        />
      </label>
      {outcome.done && <output className="success">{outcome.done}</output>}
      {outcome.error && <Problem>{outcome.error}</Problem>}
      <footer>
        <Button tone="quiet" onClick={stop}>
          Stop serving
        </Button>
        <Button icon={FileJson} onClick={write}>
          Write agent file
        </Button>
        <Button type="submit" tone="primary" title="Serve the graph as it stands now, at the same URL">
          Update
        </Button>
      </footer>
    </Modal>
  );
}
