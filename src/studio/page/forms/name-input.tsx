import { type ReactNode, useState } from "react";
import { Problem } from "../controls.tsx";

interface NameProps {
  label: string;
  name: string;
  refuse: (name: string) => string | undefined;
  onRename: (name: string) => void;
}

/** Renames on Enter or on leaving, since wires follow the name and should not follow each letter. */
export function NameInput({ label, name, refuse, onRename }: NameProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const problem = typed === undefined || typed === name ? undefined : refuse(typed);
  const finish = (): void => {
    if (typed !== undefined && typed !== name && !problem) onRename(typed);
    setTyped(undefined);
  };
  return (
    <>
      <input
        aria-label={label}
        aria-invalid={problem !== undefined}
        spellCheck={false}
        value={typed ?? name}
        onChange={(event) => setTyped(event.target.value.trim())}
        onBlur={finish}
        onKeyDown={(event) => event.key === "Enter" && !problem && finish()}
      />
      {problem && <Problem>{problem}</Problem>}
    </>
  );
}
