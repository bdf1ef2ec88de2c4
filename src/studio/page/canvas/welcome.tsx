import { type FormEvent, type ReactNode, useState } from "react";
import { agentUrlIn } from "../../editor/agent-node.ts";
import { AGENT_TYPE } from "../../graph/graph.ts";
import { Button, Problem } from "../controls.tsx";
import { addAgent } from "../state/agents.ts";
import { TaskIcon } from "../task-icon.tsx";

export function Welcome(): ReactNode {
  const [text, setText] = useState("");
  const [isRefused, setRefused] = useState(false);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    const url = agentUrlIn(text);
    if (url) addAgent(url);
    else setRefused(true);
  };
  return (
    <div className="welcome">
      <TaskIcon type={AGENT_TYPE} />
      <h2>Start with an agent</h2>
      <p>Paste its URL. The node takes its name, skills and ports from the agent's card.</p>
      <form onSubmit={submit}>
        <input
          aria-label="Agent URL"
          placeholder="https://agent.example.com"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <Button type="submit" tone="primary">
          Add agent
        </Button>
      </form>
      {isRefused && <Problem>An agent's URL starts with https:// or http://.</Problem>}
      <ol>
        <li>
          <b>Add</b> Agents by URL, and tasks from the left.
        </li>
        <li>
          <b>Wire</b> Drag from an output to an input.
        </li>
        <li>
          <b>Run</b> Watch it, then serve it as an agent.
        </li>
      </ol>
    </div>
  );
}
