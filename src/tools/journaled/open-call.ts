import { type ExchangeEvent, type ExchangeRequest, RemoteAgent, type RemoteAgentOptions } from "../../client/index.ts";
import type { StepJournal } from "../../util/step-journal.ts";
import { untilAborted } from "../until-aborted.ts";
import { CallLog, type CallRecord } from "./checkpoint.ts";
import { ShownText } from "./shown-text.ts";

/** For one poll or one push config. */
export const REQUEST_MS = 30_000;

/** As the host wrote it, less any password and query. */
export const shownUrl = ({ runUrl, url }: RemoteAgentOptions): string =>
  (runUrl ?? url).trim().replace(/[?#].*|[^/]*@/gs, "");

/** One `send` in a journaled step: its parts, its record, and the times that follow from them. */
export class OpenCall {
  readonly agent: RemoteAgent;
  readonly options: RemoteAgentOptions;
  readonly journal: StepJournal;
  readonly request: ExchangeRequest;
  readonly signal: AbortSignal;
  readonly text: ShownText;
  readonly log: CallLog;
  readonly url: string;
  readonly enteredAt = Date.now();
  record: CallRecord;

  constructor(
    options: RemoteAgentOptions,
    journal: StepJournal,
    request: ExchangeRequest,
    onEvent: (event: ExchangeEvent) => void,
  ) {
    this.agent = new RemoteAgent(options);
    this.options = options;
    this.journal = journal;
    this.request = request;
    this.signal = request.signal ?? new AbortController().signal;
    this.text = new ShownText(onEvent);
    this.log = CallLog.of(journal);
    this.url = shownUrl(options);
    this.record = this.log.next({ contextId: request.contextId, taskId: request.taskId });
  }

  /** A later message has its own time, so that the time which a person took to answer does not count. */
  get startedAt(): number {
    return Math.max(this.journal.startedAt, this.record.startedAt ?? 0);
  }

  get deadline(): number {
    const since = this.personsTimeSince;
    const time = since === undefined ? this.options.timeout : this.journal.answerWithin;
    return (since ?? this.startedAt) + (time ?? Number.POSITIVE_INFINITY);
  }

  /** Set while the task waits for authorization, unless the step has asked to be given its ids at its `timeout`. */
  get personsTimeSince(): number | undefined {
    return this.request.onTimeout === "leave" ? undefined : this.record.authSince;
  }

  get parkAt(): number {
    return this.record.authSince ?? this.startedAt + this.journal.parkAfter;
  }

  get isFromEarlierAttempt(): boolean {
    return this.record.attempt !== this.journal.startedAt;
  }

  reportUncanceled(taskId: string | undefined, error: unknown): void {
    this.journal.reportUncanceled({ url: this.url, taskId }, error);
  }

  sleepUntil(time: number): Promise<boolean> {
    return untilAborted(this.journal.sleepUntil(time), this.signal);
  }

  limitedTo(milliseconds: number): AbortSignal {
    return AbortSignal.any([this.signal, AbortSignal.timeout(milliseconds)]);
  }

  save(): Promise<void> {
    return this.log.save(this.url);
  }
}
