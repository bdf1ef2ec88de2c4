import type { Settings } from "../../options.ts";
import { bearerGuard } from "./bearer.ts";
import { hostGuard } from "./host.ts";
import { originGuard } from "./origin.ts";

/** Each throws a `Refusal`. They look only at headers, so a stranger's body is never read. */
export interface Guards {
  checkHost: ReturnType<typeof hostGuard>;
  checkOrigin: ReturnType<typeof originGuard>;
  authenticate: ReturnType<typeof bearerGuard>;
}

export function guardsFor(settings: Settings): Guards {
  return {
    checkHost: hostGuard(settings),
    checkOrigin: originGuard(settings),
    authenticate: bearerGuard(settings.access, settings.logger),
  };
}
