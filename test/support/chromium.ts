import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** With these it makes no connection of its own. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** `CHROMIUM_PATH`, or else the first on the PATH. */
export const chromiumPath: string | undefined =
  process.env.CHROMIUM_PATH ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find((path) => existsSync(path));

/** For `describe.skipIf`. CI skips nothing, so there the launch fails instead. */
export const lacksChromium: boolean = !chromiumPath && !process.env.CI;

/** Headless, with a new and empty profile. */
export function launchChromium(): Promise<Browser> {
  if (!chromiumPath) throw new Error("Chromium is not on the PATH. Install it, or set CHROMIUM_PATH.");
  return chromium.launch({ executablePath: chromiumPath, args: QUIET });
}
