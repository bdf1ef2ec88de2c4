import { Component, type ReactNode } from "react";
import { Problem } from "./controls.tsx";

interface ContainedProps {
  /** When this changes, the content is tried again. */
  subject: unknown;
  children: ReactNode;
}

/** Files and peers bring values of any shape. One that cannot be drawn must not take the page with it. */
export class Contained extends Component<ContainedProps, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate(before: ContainedProps): void {
    if (this.state.error && before.subject !== this.props.subject) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    return this.state.error ? <Problem>This cannot be shown: {this.state.error.message}</Problem> : this.props.children;
  }
}
