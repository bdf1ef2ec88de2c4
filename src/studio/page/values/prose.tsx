import { type ReactNode, useState } from "react";
import { printable } from "../../../util/printable.ts";
import { tail } from "../../editor/values.ts";
import { Button } from "../controls.tsx";

/** A browser lays out this much within a frame. More is shown on request. */
const FIRST_LENGTH = 20_000;
const GROWING_LENGTH = 3_000;

/** Someone else's text, as text. While it grows, only its end is drawn. */
export function Prose({ text, growing, type }: { text: string; growing?: boolean; type?: string }): ReactNode {
  const [whole, setWhole] = useState(false);
  const isCut = !growing && !whole && text.length > FIRST_LENGTH;
  return (
    <div className="prose" data-type={type} data-live={growing}>
      {printable(growing ? tail(text, GROWING_LENGTH) : isCut ? `${text.slice(0, FIRST_LENGTH)}…` : text)}
      {isCut && <Button onClick={() => setWhole(true)}>Show all {text.length.toLocaleString("en")} characters</Button>}
    </div>
  );
}
