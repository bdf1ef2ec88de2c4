import { type ReactNode, useState } from "react";
import { FUNCTION_PATH } from "../../../run/journal/journal.ts";
import { messageOf } from "../../../util/message-of.ts";
import { excerpt } from "../../../util/printable.ts";
import { placeOf } from "../../editor/runs/place.ts";
import { type Finding, type Interrupted, retryOptionsOf } from "../../editor/runs/retry-choices.ts";
import { Button, Problem } from "../controls.tsx";
import { Modal } from "../dialogs/modal.tsx";
import { call } from "../state/api.ts";
import { showRun } from "../state/showing-runs.ts";
import { lookAgain } from "../state/use-polled.ts";
import { useOpenRun } from "./open-run.ts";

interface ChoiceProps {
  step: Interrupted;
  finding: Finding | undefined;
  onChange(finding: Finding): void;
}

/** Neither choice is made beforehand, since either may be the one that pays twice or not at all. */
function Choice({ step: { path, type }, finding, onChange }: ChoiceProps): ReactNode {
  const { graph } = useOpenRun();
  const takesOutput = type === "step" || (graph !== undefined && placeOf(graph, path).isNode);
  const { tookEffect, output = "" } = finding ?? {};
  return (
    <fieldset className="finding">
      <legend>
        <code>{path ? excerpt(path, 200) : "The function"}</code>
      </legend>
      <label>
        <input
          type="radio"
          name={`at ${path}`}
          checked={tookEffect === false}
          onChange={() => onChange({ tookEffect: false, output })}
        />
        It did not take effect. Run it again.
      </label>
      {takesOutput ? (
        <label>
          <input
            type="radio"
            name={`at ${path}`}
            checked={tookEffect === true}
            onChange={() => onChange({ tookEffect: true, output })}
          />
          It took effect. Go on after it.
        </label>
      ) : (
        <p className="hint">This kind of step cannot be given an output. If it did take effect, do not retry.</p>
      )}
      {tookEffect && (
        <textarea
          aria-label={`The output of ${path}`}
          data-kind="json"
          spellCheck={false}
          placeholder={
            type === "step" ? 'What it returned, as JSON: "R-881"' : 'Its output, as JSON: { "receipt": "R-881" }'
          }
          value={output}
          onChange={(event) => onChange({ tookEffect, output: event.target.value })}
        />
      )}
    </fieldset>
  );
}

export function RetryDialog({ from, onClose }: { from: string | undefined; onClose(): void }): ReactNode {
  const { ref, run, titleOf } = useOpenRun();
  const { interrupted = [] } = run;
  const [findings, setFindings] = useState<ReadonlyMap<string, Finding>>(new Map());
  const [problem, setProblem] = useState<string>();
  const start = from ?? run.error?.path;
  // The refusal offers the function as a whole, which has no row to choose.
  const mayHaveUndone = from === undefined && problem?.includes(`"${FUNCTION_PATH}"`);
  // Pressed twice, it is the same retry, and gives the same run.
  async function submit(chosen = from): Promise<void> {
    try {
      const { id } = await call("retryRun", { ...ref, from: chosen, ...retryOptionsOf(interrupted, findings) });
      showRun(ref.source, id);
      lookAgain();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }
  return (
    <Modal
      title={start ? `Retry from ${excerpt(titleOf(start), 60)}?` : "Retry this run?"}
      onClose={onClose}
      onSubmit={() => submit()}
    >
      <p className="muted">
        A new run{ref.source === "server" && " on the live server"} keeps the steps that have finished
        {start ? (
          <>
            , but runs <code>{excerpt(start, 200)}</code> and all that depends on it again.
          </>
        ) : (
          ", and runs the rest."
        )}{" "}
        It uses the graph that this run had. A run can be retried only once.
        {run.caller && " The caller's task stays as it ended, so tell the caller of the new result."}
      </p>
      {interrupted.length > 0 && (
        <p>
          Nobody knows whether {interrupted.length === 1 ? "this step" : "these steps"} took effect. Find out first.
        </p>
      )}
      {interrupted.map((step) => (
        <Choice
          key={step.path}
          step={step}
          finding={findings.get(step.path)}
          onChange={(finding) => setFindings(new Map(findings).set(step.path, finding))}
        />
      ))}
      {problem && <Problem>{problem}</Problem>}
      <footer>
        <Button data-first onClick={onClose}>
          Cancel
        </Button>
        {mayHaveUndone && <Button onClick={() => submit(FUNCTION_PATH)}>No step was undone. Retry</Button>}
        <Button type="submit" tone="primary" disabled={findings.size < interrupted.length}>
          Start the retry
        </Button>
      </footer>
    </Modal>
  );
}
