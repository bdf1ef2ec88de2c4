import { once } from "node:events";
import type { ServerDuplexStream } from "@grpc/grpc-js";
import type { GrpcLibrary } from "../../util/grpc.ts";
import { inStep } from "../../util/in-step.ts";
import { hostGuard } from "../http/guards/host.ts";
import { originGuard } from "../http/guards/origin.ts";
import { Call, type RequestHeaders } from "../operations/call.ts";
import { RejectedRequest, toPublicError } from "../operations/errors.ts";
import type { ResultStream } from "../operations/operation.ts";
import { CURRENT_PROTOCOL, findOperation, negotiateVersion } from "../operations/protocol.ts";
import { logRequest, type RequestRecord } from "../operations/request-log.ts";
import type { Destination } from "../server.ts";
import type { GrpcMethod } from "./methods.ts";
import { hostnameOf } from "./options.ts";
import { wasTooLarge } from "./size-cap.ts";
import { statusOf } from "./status.ts";

export type GrpcStream = ServerDuplexStream<Buffer, Buffer>;

/** What answers on the gRPC port. */
export interface GrpcTarget extends Destination {
  /** The server's HTTP origin, which an extended card names. */
  origin: Promise<string>;
}

function headersOf({ metadata }: GrpcStream): RequestHeaders {
  const texts = Object.entries(metadata.toJSON()).filter(([name]) => !name.endsWith("-bin"));
  return Object.fromEntries(texts.map(([name, values]) => [name, values.join(", ")]));
}

async function readMessage(stream: GrpcStream, signal: AbortSignal): Promise<Buffer> {
  const arrived = Promise.race([once(stream, "data", { signal }), once(stream, "end", { signal })]);
  const [bytes] = await arrived.catch(() => []);
  if (bytes) return bytes;
  if (wasTooLarge(stream.metadata)) throw new RejectedRequest("BODY_TOO_LARGE", "The request's message is too large.");
  throw new RejectedRequest("INVALID_REQUEST", "Invalid request: its message is missing or cut short.");
}

/** Takes a batch only when the caller wants more, so a slow reader's backlog stays with the lifecycle, which caps it. */
async function writeAll(stream: GrpcStream, method: GrpcMethod, answer: Answer, signal: AbortSignal): Promise<void> {
  for (let batch: unknown[] | undefined = answer.first; batch; batch = await answer.rest?.next()) {
    for (const result of batch) stream.write(method.write(result));
    if (stream.writableNeedDrain) await once(stream, "drain", { signal });
  }
}

/** The request was accepted. Only a streaming operation has a `rest`. */
interface Answer {
  call: Call;
  first: unknown[];
  rest?: ResultStream;
}

/** Serves one call of any method, with the steps that `http/endpoint.ts` takes. It never rejects. */
export function grpcBinding(
  library: GrpcLibrary,
  target: GrpcTarget,
): (method: GrpcMethod, stream: GrpcStream) => Promise<void> {
  const { settings, authenticate } = target;
  const { logger, allowedHosts } = settings;
  const publicHost = hostnameOf(settings.grpc?.publicAddress ?? "") ?? [];
  const checkHost = hostGuard({ ...settings, allowedHosts: allowedHosts.concat(publicHost) });
  const checkOrigin = originGuard(settings);

  async function accept(method: GrpcMethod, stream: GrpcStream, record: RequestRecord, signal: AbortSignal) {
    const { headers } = record;
    const host = stream.getHost();
    checkHost(host);
    checkOrigin(headers.origin, host);
    const user = await authenticate(headers.authorization);
    record.user = user;

    // Only now, so that a stranger's message is never read.
    const params = method.read(await readMessage(stream, signal));
    const protocol = negotiateVersion(headers["a2a-version"], [CURRENT_PROTOCOL]);
    const operation = findOperation(protocol, method.name);
    const agent = target.agentFor(params.tenant);
    const url = `http://${new URL(`http://${host}`).hostname}:${new URL(await target.origin).port}/`;
    const call = new Call({ user, version: protocol.version, headers, signal, address: { url, route: "/" } });
    if (!operation.streams) return { call, first: [await operation.run(agent.lifecycle, params, call)] };

    const rest = operation.run(agent.lifecycle, params, call);
    // The request may have been accepted after its caller left.
    if (signal.aborted) rest.close();
    stream.once("close", () => rest.close());
    return { call, first: (await rest.next()) ?? [], rest };
  }

  return async (method, stream) => {
    const hangUp = new AbortController();
    const onCancel = (): void => hangUp.abort();
    stream.once("cancelled", onCancel);
    await inStep();
    const record: RequestRecord = { started: performance.now(), headers: headersOf(stream), method: method.name };
    let answer: Answer | undefined;
    try {
      answer = await accept(method, stream, record, hangUp.signal);
      logRequest(logger, "GRPC", record, 200);
      const metadata = new library.grpc.Metadata();
      const used = answer.call.activatedExtensions;
      if (used) metadata.set(CURRENT_PROTOCOL.extensionsHeader, used.join(","));
      stream.sendMetadata(metadata);
      await writeAll(stream, method, answer, hangUp.signal);
      stream.end();
    } catch (error) {
      if (answer && hangUp.signal.aborted) return;
      const shown = toPublicError(error, logger);
      if (!answer) logRequest(logger, "GRPC", { ...record, reason: shown.error.reason }, shown.body.code);
      stream.emit("error", statusOf(library, shown));
    } finally {
      // gRPC also says "cancelled" once a call has ended well.
      stream.off("cancelled", onCancel);
    }
  };
}
