// The SDK's default handler behind its own Express middleware, with no authentication.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { echoCard } from "./card.ts";
import { obey } from "./control.ts";
import { echoExecutor } from "./echo-executor.ts";

const requestHandler = new DefaultRequestHandler(echoCard("", true), new InMemoryTaskStore(), echoExecutor);
const server = express()
  .use("/a2a", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(0, "127.0.0.1");
await once(server, "listening");
await obey({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/a2a` });
