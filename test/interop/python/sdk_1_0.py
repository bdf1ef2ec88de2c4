"""The agent that calling-suite.ts describes, and a client, on a2a-sdk 1.x."""

import harness

import asyncio
from functools import partial

import httpx
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts, new_data_part, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from google.protobuf.json_format import MessageToDict, ParseDict
from starlette.applications import Starlette


def mirrored(part):
    if part.HasField("data"):
        return new_data_part({"seen": get_data_parts([part])[0]})
    if part.HasField("raw"):
        return types.Part(raw=part.raw[::-1], filename=part.filename, media_type=part.media_type)
    return part


class Desk(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "bare":
            return await event_queue.enqueue_event(new_text_message("no task", context_id=context.context_id))
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        def saying(words):
            return task.new_agent_message([new_text_part(words)])

        await task.start_work(saying("thinking"))
        if text == "ask":
            return await task.requires_input(saying("Which city?"))
        if text == "fail":
            return await task.failed(saying("out of coffee"))
        if text == "hang":
            await asyncio.Event().wait()
        if text == "mirror":
            await task.add_artifact([mirrored(part) for part in context.message.parts])
        else:
            await task.add_artifact([new_text_part("answer: " if context.current_task else "echo: ")], "text")
            await task.add_artifact([new_text_part(text)], "text", append=True, last_chunk=True)
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def agent_app(binding, streaming, url):
    card = types.AgentCard(
        name="Desk",
        description="Does as it is told.",
        version="1.0.0",
        supported_interfaces=[types.AgentInterface(url=url, protocol_binding=binding, protocol_version="1.0")],
        capabilities=types.AgentCapabilities(streaming=streaming),
    )
    handler = DefaultRequestHandler(Desk(), InMemoryTaskStore(), card)
    routes = create_jsonrpc_routes(handler, "/") if binding == "JSONRPC" else create_rest_routes(handler)
    return Starlette(routes=[*create_agent_card_routes(card), *routes])


async def call(url, headers, binding, streaming, method, params):
    async with httpx.AsyncClient(headers=headers, timeout=30) as http:
        config = ClientConfig(httpx_client=http, streaming=streaming, supported_protocol_bindings=[binding])
        client = await create_client(url, config)
        if method == "send":
            events = client.send_message(ParseDict(params, types.SendMessageRequest()))
            return [MessageToDict(event) async for event in events]
        if method == "get":
            return [{"task": MessageToDict(await client.get_task(types.GetTaskRequest(**params)))}]
        return [{"task": MessageToDict(await client.cancel_task(types.CancelTaskRequest(**params)))}]


agents = {
    f"{binding} {mode}": partial(agent_app, binding, mode == "streaming")
    for binding in ("JSONRPC", "HTTP+JSON")
    for mode in ("streaming", "blocking")
}
harness.serve({**agents, "caller": harness.caller_app(call)})
