// Projects outside the checkout, that have installed the package as a user would.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join, sep } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

export const ROOT = join(import.meta.dirname, "../..");
export const BUN = join(ROOT, "node_modules/bun/bin/bun.exe");

export type Env = Record<string, string>;

/** Without what `npm run` adds, so that no install leans on the checkout's programs or settings. */
export const USER_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_|^(INIT_CWD|NODE)$/.test(name))),
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !folder.includes(`node_modules${sep}.bin`))
    .join(delimiter),
};

export class Folder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
    mkdirSync(path, { recursive: true });
  }

  /** Gives what the program printed. Where it fails, the error has both of its outputs. */
  async run(command: string[], env: Env = {}): Promise<string> {
    const [program = "", ...args] = command;
    const options = { cwd: this.path, env: { ...USER_ENV, ...env }, maxBuffer: 2 ** 26 };
    const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });
    return stdout.trim();
  }

  /** Starts a server that prints its URL first. */
  async start(command: string[], env: Env = {}): Promise<{ url: string; close(): Promise<unknown> }> {
    const [program = "", ...args] = command;
    const child = spawn(program, args, { cwd: this.path, env: { ...USER_ENV, ...env } });
    const closed = once(child, "close");
    const log = child.stderr.toArray();
    const died = closed.then(async () => Promise.reject(new Error((await log).join(""))));
    const [url] = await Promise.race([once(createInterface(child.stdout), "line"), died]);
    return {
      url,
      close() {
        child.kill();
        return closed;
      },
    };
  }
}

export interface Sources {
  tarball: string;
  git: string;
}

/** From a copy of the work tree, so that what is not committed yet is checked too, and its dist/ is left alone. */
export async function makeSources(path: string): Promise<Sources> {
  const copy = new Folder(path);
  const listed = await new Folder(ROOT).run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of listed.split("\0").filter((name) => name !== "" && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(path, file));
  }
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"];
  for (const step of ["init", "add .", "commit --no-verify -m copy"]) await copy.run([...git, ...step.split(" ")]);
  symlinkSync(join(ROOT, "node_modules"), join(path, "node_modules"));
  const tarball = await copy.run(["npm", "pack", "--silent"]);
  return { tarball: join(path, tarball), git: `git+${pathToFileURL(path)}` };
}

/** A new project, with the sample programs in it. */
export async function install(path: string, command: string[]): Promise<Folder> {
  const project = new Folder(path);
  for (const samples of ["consumer", "programs"]) cpSync(join(import.meta.dirname, samples), path, { recursive: true });
  writeFileSync(join(path, "package.json"), JSON.stringify({ name: "consumer", private: true, type: "module" }));
  await project.run(command);
  return project;
}
