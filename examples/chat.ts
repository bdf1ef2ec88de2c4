// Starts the currency and news agents, and `workglow-a2a chat` over them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { startExampleAgents } from "./agents.ts";

const { currency, news, close } = await startExampleAgents();
const command = fileURLToPath(new URL("../bin/workglow-a2a.js", import.meta.url));
const options = ["--agent", currency.url, "--agent", news.url, ...process.argv.slice(2)];
console.error('Try "100 USD to EUR", or "What is in the news?".');

const chat = spawn(process.execPath, [...process.execArgv, command, "chat", ...options], { stdio: "inherit" });
// Ctrl-C reaches both processes, and is the chat's: it cancels a turn, and the agents must outlive that.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => chat.kill());
const [code] = await once(chat, "exit");
await close();
process.exitCode = code ?? 1;
