import "./styles/index.css";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { start } from "./state/files.ts";
import { listenToKeyboard } from "./state/keyboard.ts";

createRoot(document.getElementById("studio") as HTMLElement).render(<App />);
await start();
listenToKeyboard();
