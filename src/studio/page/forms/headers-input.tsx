import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isJsonObject } from "../../../util/json.ts";
import { isLiteralSecretHeader } from "../../graph/secrets.ts";
import { Button, IconButton, Problem } from "../controls.tsx";

type Row = [name: string, value: string];

interface HeadersProps {
  id: string;
  value: unknown;
  onChange: (value: unknown) => void;
}

const rowsOf = (value: unknown): Row[] =>
  Object.entries(isJsonObject(value) ? value : {}).map(([name, text]) => [name, String(text)]);

export function HeadersInput({ id, value, onChange }: HeadersProps): ReactNode {
  // A row with no name yet is not a header, and lives only here.
  const [draft, setDraft] = useState<{ rows: Row[]; standsFor: unknown }>();
  const rows = draft && draft.standsFor === value ? draft.rows : rowsOf(value);
  const change = (next: Row[]): void => {
    const named = next.filter(([name]) => name !== "");
    const headers = named.length > 0 ? Object.fromEntries(named) : undefined;
    setDraft({ rows: next, standsFor: headers });
    onChange(headers);
  };
  return (
    <div className="rows" id={id}>
      {rows.map(([name, text], index) => (
        <div className="header-row" key={index}>
          <input
            aria-label="Header name"
            placeholder="Name"
            value={name}
            onChange={(event) => change(rows.with(index, [event.target.value.trim(), text]))}
          />
          <input
            aria-label="Header value"
            placeholder="Bearer ${NAME}"
            spellCheck={false}
            value={text}
            onChange={(event) => change(rows.with(index, [name, event.target.value]))}
          />
          <IconButton icon={X} label="Remove the header" onClick={() => change(rows.toSpliced(index, 1))} />
        </div>
      ))}
      {rows.some(([name, text]) => isLiteralSecretHeader(name, text)) && (
        <Problem>{"A secret is never saved. Put it in the studio's environment, and write ${NAME} here."}</Problem>
      )}
      <Button icon={Plus} onClick={() => change([...rows, [rows.length === 0 ? "Authorization" : "", ""]])}>
        Add a header
      </Button>
    </div>
  );
}
