import { type ReactNode, useState } from "react";
import { fileIn, oneLine } from "../../editor/values.ts";
import { Button } from "../controls.tsx";
import { FileView } from "./file-view.tsx";
import { Prose } from "./prose.tsx";

/** A long list is drawn a page at a time, and a closed branch not at all. */
const PAGE_SIZE = 50;

interface TreeProps {
  value: unknown;
  /** How many levels start open. */
  depth?: number;
}

function Entry({ name, value, depth = 0 }: TreeProps & { name: string }): ReactNode {
  const [open, setOpen] = useState(depth > 0);
  const file = fileIn(value);
  if (file || typeof value !== "object" || value === null) {
    return (
      <li className="leaf">
        <span className="key">{name}</span>
        {file ? <FileView file={file} /> : <Prose text={String(value === "" ? '""' : value)} type={typeof value} />}
      </li>
    );
  }
  return (
    <li>
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span className="key">{name}</span> {(!open || Array.isArray(value)) && <small>{oneLine(value)}</small>}
        </summary>
        {open && <Tree value={value} depth={depth - 1} />}
      </details>
    </li>
  );
}

export function Tree({ value, depth = 2 }: TreeProps): ReactNode {
  const [shown, setShown] = useState(PAGE_SIZE);
  if (typeof value !== "object" || value === null) return <Prose text={String(value)} />;
  const entries = Object.entries(value);
  return (
    <ul className="tree">
      {entries.slice(0, shown).map(([name, item]) => (
        <Entry key={name} name={name} value={item} depth={depth} />
      ))}
      {entries.length > shown && (
        <li>
          <Button tone="quiet" onClick={() => setShown(shown * 2)}>
            Show more ({entries.length - shown} left)
          </Button>
        </li>
      )}
    </ul>
  );
}
