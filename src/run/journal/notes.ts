// A journal also holds notes: records that are no steps. Databases hold them as JSON, so a renamed field needs a migration.
import type { Answer, Question } from "../../util/question.ts";
import { ROOT_PATH, type StepRecord } from "./journal.ts";

export type Audience = "caller" | "operator";

/** Only the run writes it. Its record is `waiting` until the run has taken an answer, or no longer wants one. */
export interface QuestionNote extends Question {
  /** The step that asks. */
  path: string;
  for: Audience;
  /** Whom the node names, such as `manager`. */
  person?: string | undefined;
  deadline?: number | undefined;
  /** The run cannot park, so the question lasts only as long as its turn. */
  isHeld?: boolean | undefined;
  /** When to tell the host of the question next. Unset once it has been told. */
  announceAt?: number | undefined;
  /** When to see next whether the peer that asked still waits. */
  checkAt?: number | undefined;
  /** The SHA-256 of the secret of each link that the host was given. */
  linkHashes?: string[];
}

/** Written once, by whoever answers first. */
export interface AnswerNote extends Answer {
  questionId: string;
  path: string;
  by?: string | undefined;
  /** The run wrote it, at the question's deadline. */
  isExpired?: boolean;
  /** It expired because the peer that asked had gone on without an answer. */
  isWithdrawn?: boolean;
}

/** An operator's or a caller's act on the run as a whole. */
export interface ActNote {
  act: "retry" | "cancel";
  by?: string | undefined;
  /** For a retry: the run that it takes over from, and the step. */
  retryOf?: string;
  path?: string | undefined;
}

interface Notes {
  question: QuestionNote;
  answer: AnswerNote;
  act: ActNote;
  /** Its id is a path, and its record has the `output` that the host gave for it. A function's step has a note. */
  given: { step: string } | undefined;
}

/** No step's path begins with `#`. */
export function notePath(kind: keyof Notes, id: string): string {
  return `#${kind}/${id}`;
}

export function isStep({ path }: StepRecord): boolean {
  return path !== ROOT_PATH && path[0] !== "#";
}

export function isGivenNote({ path }: StepRecord): boolean {
  return path.startsWith(notePath("given", ""));
}

export function noteRecord<Kind extends keyof Notes>(kind: Kind, id: string, note: Notes[Kind]): StepRecord {
  const state = kind === "question" ? "waiting" : "completed";
  return { path: notePath(kind, id), type: kind, state, attempt: 1, checkpoint: note, startedAt: Date.now() };
}

/** Undefined unless the record is a note of that kind. */
export function noteIn<Kind extends keyof Notes>(kind: Kind, record: StepRecord | undefined): Notes[Kind] | undefined {
  return record?.path.startsWith(notePath(kind, "")) ? (record.checkpoint as Notes[Kind]) : undefined;
}
