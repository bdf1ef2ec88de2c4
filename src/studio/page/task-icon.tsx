import {
  Bot,
  Box,
  Calculator,
  FileText,
  GitBranch,
  Globe,
  Image,
  LogIn,
  LogOut,
  type LucideIcon,
  MoveUpRight,
  Route,
  Sparkles,
  Type,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import { AGENT_TYPE, INPUT_TYPE, MODEL_TYPE, OUTPUT_TYPE } from "../graph/graph.ts";

/** By a task's type, or else by its category. */
const LOOKS = new Map<string, [icon: LucideIcon, hue: string]>([
  [AGENT_TYPE, [Bot, "violet"]],
  [MODEL_TYPE, [Sparkles, "pink"]],
  ["A2ARouterTask", [Route, "violet"]],
  [INPUT_TYPE, [LogIn, "green"]],
  [OUTPUT_TYPE, [LogOut, "green"]],
  ["Flow Control", [GitBranch, "amber"]],
  ["String", [Type, "blue"]],
  ["Math", [Calculator, "teal"]],
  ["Vector", [MoveUpRight, "teal"]],
  ["Image", [Image, "pink"]],
  ["Input", [Globe, "blue"]],
  ["Document", [FileText, "blue"]],
  ["Utility", [Wrench, "grey"]],
]);

export function TaskIcon({ type, category = "" }: { type: string; category?: string }): ReactNode {
  const [Icon, hue] = LOOKS.get(type) ?? LOOKS.get(category) ?? [Box, "grey"];
  return (
    <span className="task-icon" data-hue={hue}>
      <Icon />
    </span>
  );
}
