import { type ReactNode, useId, useState } from "react";
import { readField, textKindOf, textOfValue } from "../../editor/field-text.ts";
import { type Field, typeLabel, wordsOf } from "../../editor/schema.ts";
import { Problem } from "../controls.tsx";
import { HeadersInput } from "./headers-input.tsx";

interface FieldProps {
  field: Field;
  value: unknown;
  onChange: (value: unknown) => void;
}

type InputProps = FieldProps & { id: string };

function Choice({ id, field, value, onChange }: InputProps): ReactNode {
  const choices = [field.schema.enum].flat();
  return (
    <select id={id} value={choices.indexOf(value)} onChange={(event) => onChange(choices[Number(event.target.value)])}>
      <option value={-1}>{field.schema.default === undefined ? "Not set" : `Default (${field.schema.default})`}</option>
      {choices.map((choice, index) => (
        <option key={JSON.stringify(choice)} value={index}>
          {String(choice)}
        </option>
      ))}
    </select>
  );
}

/** Holds what is typed while it is not yet a value, and gives it up when the value changes elsewhere, as by undo. */
function Typed({ id, field: { schema }, value, onChange }: InputProps): ReactNode {
  const [draft, setDraft] = useState<{ text: string; problem?: string; standsFor: unknown }>();
  const live = draft?.standsFor === value ? draft : undefined;
  const type = ({ target }: { target: { value: string } }): void => {
    const reading = readField(target.value, schema);
    const isValue = reading.problem === undefined;
    setDraft({ text: target.value, problem: reading.problem, standsFor: isValue ? reading.value : value });
    if (isValue) onChange(reading.value);
  };
  const kind = textKindOf(schema);
  const shared = {
    id,
    value: live?.text ?? textOfValue(value, schema),
    placeholder:
      textOfValue(schema.default, schema) || (kind === "json" ? (schema.type === "array" ? "[ ]" : "{ }") : ""),
    "aria-invalid": live?.problem !== undefined,
    spellCheck: false,
    onChange: type,
  };
  return (
    <>
      {kind === "number" ? (
        <input inputMode="decimal" {...shared} />
      ) : (
        <textarea rows={1} data-kind={kind} {...shared} />
      )}
      {live?.problem && <Problem>{live.problem}</Problem>}
    </>
  );
}

function Input(props: InputProps): ReactNode {
  const { id, field, value, onChange } = props;
  if (Array.isArray(field.schema.enum)) return <Choice {...props} />;
  if (field.name === "headers") return <HeadersInput id={id} value={value} onChange={onChange} />;
  if (field.schema.type !== "boolean") return <Typed {...props} />;
  return (
    <input
      id={id}
      type="checkbox"
      checked={Boolean(value ?? field.schema.default)}
      onChange={(event) => onChange(event.target.checked)}
    />
  );
}

/** One field of a form, made from its schema. `bare` leaves the words to what stands above it. */
export function SchemaField({
  bare,
  wiredFrom,
  ...props
}: FieldProps & { bare?: boolean; wiredFrom?: string }): ReactNode {
  const id = useId();
  const { name, schema, required } = props.field;
  const description = wordsOf(schema, "description");
  return (
    <div className="field" data-type={schema.type}>
      <div className="field-head" hidden={bare}>
        <label htmlFor={id}>{name}</label>
        <small>{required ? `${typeLabel(schema)} · required` : typeLabel(schema)}</small>
      </div>
      {wiredFrom ? <output id={id}>from {wiredFrom}</output> : <Input id={id} {...props} />}
      {description && !bare && !wiredFrom && <p className="hint">{description}</p>}
    </div>
  );
}
