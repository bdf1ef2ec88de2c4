import pg from "pg";
import { Observable, retry } from "rxjs";

export const CHANNEL = "a2a_tasks";
/** A connection that only listens would never notice that its peer is gone. */
const PROBE_MS = 5000;
const RECONNECT_MS = 500;
const MAX_PAYLOAD_BYTES = 8000;

/** What a replica tells the others of its commits. */
export interface Notice {
  readonly from: string;
  /** The tasks that it changed. */
  readonly tasks: string[];
  /** The queues that it added jobs to. */
  readonly queues: string[];
}

/** The notice as JSON, in as many parts as PostgreSQL needs. One that says nothing has none. */
export function payloadsOf(notice: Notice): string[] {
  const { from, tasks, queues } = notice;
  const count = tasks.length + queues.length;
  const json = JSON.stringify(notice);
  if (count <= 1 || Buffer.byteLength(json) < MAX_PAYLOAD_BYTES) return count > 0 ? [json] : [];
  const [inTasks, inQueues] = [Math.ceil(tasks.length / 2), Math.floor(queues.length / 2)];
  return [
    ...payloadsOf({ from, tasks: tasks.slice(0, inTasks), queues: queues.slice(0, inQueues) }),
    ...payloadsOf({ from, tasks: tasks.slice(inTasks), queues: queues.slice(inQueues) }),
  ];
}

/** The replicas' notices. It gives `undefined` on each connection, since any number may have been missed before it. */
export function notices(config: pg.ClientConfig): Observable<Notice | undefined> {
  return new Observable<Notice | undefined>((subscriber) => {
    const client = new pg.Client(config);
    const broke = (error: unknown): void => subscriber.error(error);
    client.on("error", broke);
    client.on("notification", ({ payload }) => subscriber.next(readNotice(payload)));
    client
      .connect()
      .then(() => client.query(`listen ${CHANNEL}`))
      .then(() => subscriber.next(undefined), broke);
    const probe = setInterval(() => client.query("select 1").catch(broke), PROBE_MS);
    return () => {
      clearInterval(probe);
      client.end().catch(() => {});
    };
  }).pipe(retry({ delay: RECONNECT_MS }));
}

function readNotice(payload = ""): Notice | undefined {
  try {
    const notice = JSON.parse(payload);
    return Array.isArray(notice.tasks) && Array.isArray(notice.queues) ? notice : undefined;
  } catch {
    return undefined;
  }
}
