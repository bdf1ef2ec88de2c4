import { X } from "lucide-react";
import type { FormEvent, ReactNode } from "react";
import { IconButton } from "../controls.tsx";

interface ModalProps {
  title: string;
  onClose: () => void;
  onSubmit?: (fields: FormData) => void;
  children: ReactNode;
}

function open(dialog: HTMLDialogElement | null): void {
  if (!dialog || dialog.open) return;
  dialog.showModal();
  dialog.querySelector<HTMLInputElement>("[data-first]")?.focus();
}

export function Modal({ title, onClose, onSubmit, children }: ModalProps): ReactNode {
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    onSubmit?.(new FormData(event.currentTarget));
  };
  return (
    <dialog ref={open} aria-label={title} onClose={() => onClose()}>
      <form onSubmit={submit}>
        <header>
          <h2>{title}</h2>
          <IconButton icon={X} label="Close" onClick={() => onClose()} />
        </header>
        {children}
      </form>
    </dialog>
  );
}
