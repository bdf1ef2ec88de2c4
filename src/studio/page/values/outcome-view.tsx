import type { ReactNode } from "react";
import type { JsonObject } from "../../../util/json.ts";
import { isEmpty, outcomeOf } from "../../editor/values.ts";
import { FileView } from "./file-view.tsx";
import { Prose } from "./prose.tsx";
import { Tree } from "./tree.tsx";

/** Text as text, images as images, other files as downloads, and the rest as a tree. */
export function OutcomeView({ output, depth }: { output: JsonObject; depth?: number }): ReactNode {
  const { text, files, values, details } = outcomeOf(output);
  return (
    <>
      {text && <Prose text={text} />}
      {files.map((file, index) => (
        <FileView key={index} file={file} />
      ))}
      {!isEmpty(values) && <Tree value={values} depth={depth} />}
      {!isEmpty(details) && <Tree value={{ details }} depth={0} />}
      {isEmpty(output) && <p className="hint">It gave nothing.</p>}
    </>
  );
}
