// Makes one flat form of whatever a peer asks.
import { requiredOf } from "../../util/binding/port-schema.ts";
import { cleanPeerSchema } from "../../util/card/peer-schema.ts";
import type { PeerSchema } from "../../util/card/types.ts";
import { AgentResponseError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import type { Question } from "../../util/question.ts";
import { type Item, objectIn, type Shown } from "./dialect.ts";
import { DIALECTS, type DialectName } from "./dialects.ts";

/** More than anybody answers at once. Each has a schema to clean. */
const MAX_ITEMS = 100;

/** The field of an item whose schema names none. */
export const ANSWER_FIELD = "answer";

export interface AskedItem extends Pick<Item, "id" | "kind" | "refusal"> {
  /** The names in the peer's object. Unset if the peer takes one value, which is then the field `answer`. */
  fields?: string[] | undefined;
}

/**
 * A peer's question. It is plain JSON, so it can be stored, and answered by another process.
 * A question in words has the field `answer`. Several questions at once number their fields: `approved_2`.
 *
 * @example const question: PeerQuestion | undefined = (await remote.send({ text: "Refund A-17." })).question;
 */
export interface PeerQuestion extends Question {
  /** How to answer. Pass it back as it is. */
  peer: {
    dialect: DialectName;
    items: AskedItem[];
    /** Of the status that asked. */
    messageId?: string | undefined;
    timestamp?: string | undefined;
  };
}

/** Among several items, the second's `approved` is `approved_2`. */
export const fieldName = (name: string, index: number, count: number): string =>
  count > 1 ? `${name}_${index + 1}` : name;

function formOf({ schema, kind }: Item): [form: PeerSchema, fields: string[] | undefined] {
  const form = cleanPeerSchema(schema);
  if (form) return [form, Object.keys(form.properties)];
  if (kind === "form") return [{ type: "object", properties: {} }, []];
  const { $defs, definitions } = objectIn(schema);
  const properties = { [ANSWER_FIELD]: { title: "Answer", ...objectIn(schema) } };
  return [cleanPeerSchema({ $defs, definitions, properties, required: [ANSWER_FIELD] }) as PeerSchema, undefined];
}

function mergeForms(forms: PeerSchema[]): JsonObject {
  const properties = forms.flatMap((form, index) =>
    Object.entries(form.properties).map(([name, field]) => [
      fieldName(name, index, forms.length),
      { ...field, title: `${index + 1}. ${field.title ?? name}` },
    ]),
  );
  const required = forms.flatMap((form, index) => requiredOf(form).map((name) => fieldName(name, index, forms.length)));
  return { type: "object", properties: Object.fromEntries(properties), required };
}

function messageOf(text: string, items: Item[]): string {
  const lines =
    items.length > 1
      ? items.map(({ message, kind }, index) => `${index + 1}. ${message || kind}`)
      : items.map(({ message }) => message).filter((message) => !text.includes(message));
  return [text, ...lines].filter(Boolean).join("\n") || "The agent needs an answer, and has not said to what.";
}

function itemsIn(shown: Shown): [DialectName, Item[]] {
  for (const name of Object.keys(DIALECTS) as DialectName[]) {
    const items = DIALECTS[name].read(shown) ?? [];
    if (items.length > MAX_ITEMS)
      throw new AgentResponseError(`The agent asks ${items.length} things at once. The limit is ${MAX_ITEMS}.`);
    if (items.length > 0) return [name, items];
  }
  return ["plain", []];
}

export function readQuestion(shown: Shown, timestamp: string | undefined): PeerQuestion {
  const [dialect, items] = itemsIn(shown);
  const forms = items.map(formOf);
  const schemas = forms.map(([form]) => form);
  const attachments = items.flatMap((item) => item.attachments);
  const messageId = shown.message?.messageId || undefined;
  const asked = items.map(({ id, kind, refusal }, index) => ({ id, kind, refusal, fields: forms[index]?.[1] }));
  return {
    id: excerpt([...new Set(items.map(({ id }) => id))].join(" ").trim() || messageId || "question", 200),
    message: messageOf(shown.text, items),
    schema: schemas.length > 1 ? mergeForms(schemas) : { ...schemas[0] },
    ...(attachments.length > 0 && { attachments }),
    // Without its unset fields, so that it is the same after it has been stored.
    peer: JSON.parse(JSON.stringify({ dialect, items: asked, messageId, timestamp })),
  };
}
