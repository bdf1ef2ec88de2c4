import {
  A2A_PROTOCOL_VERSION,
  HTTP_EXTENSION_HEADER,
  SendMessageRequest,
  StreamResponse,
  SubscribeToTaskRequest,
} from "@a2a-js/sdk";
import { JsonRpcTransportHandler } from "@a2a-js/sdk/server";
import type { EventStream, Lifecycle } from "../../lifecycle/index.ts";
import { PARAMS } from "./params.ts";
import { noting, type Protocol, type Results, requestChecker, resultOf } from "./protocol.ts";

function encodeBatch(batch: StreamResponse[] | undefined): unknown[] | undefined {
  return batch?.map((event) => StreamResponse.toJSON(event));
}

class EncodedEvents implements Results {
  readonly #events: EventStream;

  constructor(events: EventStream) {
    this.#events = events;
  }

  next(): Promise<unknown[] | undefined> {
    return this.#events.nextBatch().then(encodeBatch);
  }

  close(): void {
    void this.#events.return();
  }
}

/** A2A 1.0. Streams use the SDK's codecs without its transport, which would hand over one event at a time. */
export function currentProtocol(lifecycle: Lifecycle): Protocol {
  const transport = new JsonRpcTransportHandler(noting(lifecycle));
  const checked = requestChecker(PARAMS, A2A_PROTOCOL_VERSION);
  return {
    version: A2A_PROTOCOL_VERSION,
    extensionsHeader: HTTP_EXTENSION_HEADER,
    refusesInStream: false,
    streams: (method) => method === "SendStreamingMessage" || method === "SubscribeToTask",
    perform: (rpc, call) => transport.handle(checked(rpc), call).then((reply) => resultOf(reply, call)),
    open(rpc, call) {
      const { method, params } = checked(rpc);
      if (typeof params.tenant === "string" && params.tenant !== "") call.setTenant(params.tenant);
      return new EncodedEvents(
        method === "SubscribeToTask"
          ? lifecycle.resubscribe(SubscribeToTaskRequest.fromJSON(params), call)
          : lifecycle.sendMessageStream(SendMessageRequest.fromJSON(params), call),
      );
    },
  };
}
