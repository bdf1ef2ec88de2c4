import type { ReactNode } from "react";
import type { JsonObject } from "../../../util/json.ts";
import { isEmpty, outcomeOf } from "../../editor/values.ts";
import { FileView } from "./file-view.tsx";
import { Prose } from "./prose.tsx";
import { Tree } from "./tree.tsx";

/** Text as text, images as images, other files as downloads, and the rest as a tree. */
export function OutcomeView({ output, depth }: { output: JsonObject; depth?: number }): ReactNode {
  const { text, files, values, details } = outcomeOf(output);
  const { texts = [], data = [] } = Object.groupBy(Object.entries(values), ([, value]) =>
    typeof value === "string" && /\s/.test(value) ? "texts" : "data",
  );
  return (
    <>
      {text && <Prose text={text} />}
      {texts.map(([name, value]) => (
        <div key={name}>
          <small>{name}</small>
          <Prose text={String(value)} />
        </div>
      ))}
      {files.map((file, index) => (
        <FileView key={index} file={file} />
      ))}
      {data.length > 0 && <Tree value={Object.fromEntries(data)} depth={depth} />}
      {!isEmpty(details) && <Tree value={{ details }} depth={0} />}
      {isEmpty(output) && <p className="hint">It gave nothing.</p>}
    </>
  );
}
