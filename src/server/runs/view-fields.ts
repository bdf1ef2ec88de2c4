/** The last time that a `Date` can hold. */
const LAST_TIME = 8.64e15;

export function isoOf(time: number | undefined): string | undefined {
  return time === undefined || time > LAST_TIME ? undefined : new Date(time).toISOString();
}

export function withoutUnset<T extends object>(fields: T): T {
  const set: Partial<T> = {};
  for (const name in fields) if (fields[name] !== undefined) set[name] = fields[name];
  return set as T;
}
