import { afterEach } from "vitest";

export interface Teardown {
  /** Closes it after the test. */
  keep<T extends { close(): unknown }>(starting: T | Promise<T>): Promise<T>;
  /** Sets or unsets environment variables for the test. */
  setEnv(values: Record<string, string | undefined>): void;
}

/** Call it once at the top of a test file. */
export function useTeardown(): Teardown {
  const undo: (() => unknown)[] = [];
  afterEach(async () => {
    for (const step of undo.splice(0).reverse()) await step();
  });
  const put = (name: string, value: string | undefined): void => {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  };
  return {
    async keep(starting) {
      const started = await starting;
      undo.push(() => started.close());
      return started;
    },
    setEnv(values) {
      for (const [name, value] of Object.entries(values)) {
        const before = process.env[name];
        undo.push(() => put(name, before));
        put(name, value);
      }
    },
  };
}
