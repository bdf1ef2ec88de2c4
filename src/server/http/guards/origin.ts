import { excerpt } from "../../../util/printable.ts";
import type { Settings } from "../../options.ts";
import { Refusal } from "../refusal.ts";

/** Refuses a request that a page from another site made. Only browsers send `Origin`. */
export function originGuard({ cors, publicUrl }: Settings): (origin: string | undefined, host: string) => void {
  const allowed = new Set(cors);
  if (publicUrl) allowed.add(new URL(publicUrl).origin);

  return (origin, host) => {
    if (origin === undefined || allowed.has(origin) || allowed.has("*")) return;
    if (origin === `http://${host}` || origin === `https://${host}`) return;
    const advice = "Its operator can list the origin in cors.";
    throw new Refusal(
      "forbidden",
      `Pages from the Origin "${excerpt(origin, 100)}" may not call this agent. ${advice}`,
    );
  };
}
