"""The agent that calling-suite.ts describes, and a client, on a2a-sdk 0.3."""

import harness

import asyncio
import base64
from functools import partial

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.utils import new_agent_text_message, new_task


def text_parts(text):
    return [types.Part(types.TextPart(text=text))]


def mirrored(part):
    if part.kind == "data":
        return types.DataPart(data={"seen": part.data})
    if part.kind == "file" and isinstance(part.file, types.FileWithBytes):
        backwards = base64.b64encode(base64.b64decode(part.file.bytes)[::-1]).decode()
        return types.FilePart(file=part.file.model_copy(update={"bytes": backwards}))
    return part


class Desk(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "bare":
            return await event_queue.enqueue_event(new_agent_text_message("no task", context.context_id))
        if not context.current_task:
            await event_queue.enqueue_event(new_task(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        def saying(words):
            return task.new_agent_message(text_parts(words))

        await task.start_work(saying("thinking"))
        if text == "ask":
            return await task.requires_input(saying("Which city?"), final=True)
        if text == "fail":
            return await task.failed(saying("out of coffee"))
        if text == "hang":
            await asyncio.Event().wait()
        if text == "mirror":
            await task.add_artifact([types.Part(mirrored(part.root)) for part in context.message.parts])
        else:
            await task.add_artifact(text_parts("answer: " if context.current_task else "echo: "), "text")
            await task.add_artifact(text_parts(text), "text", append=True, last_chunk=True)
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def agent_app(binding, streaming, url):
    card = types.AgentCard(
        name="Desk",
        description="Does as it is told.",
        version="1.0.0",
        url=url,
        preferred_transport=binding,
        capabilities=types.AgentCapabilities(streaming=streaming),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[],
    )
    application = A2AStarletteApplication if binding == "JSONRPC" else A2ARESTFastAPIApplication
    return application(card, DefaultRequestHandler(Desk(), InMemoryTaskStore())).build()


def as_json(model):
    return model.model_dump(mode="json", exclude_none=True)


async def call(url, headers, binding, streaming, method, params):
    async with httpx.AsyncClient(headers=headers, timeout=30) as http:
        config = ClientConfig(httpx_client=http, streaming=streaming, supported_transports=[binding])
        client = ClientFactory(config).create(await A2ACardResolver(http, url).get_agent_card())
        if method == "send":
            request = types.MessageSendParams(**params)
            events = client.send_message(request.message, configuration=request.configuration)
            return [as_json(update or task) async for task, update in events]
        if method == "get":
            return [as_json(await client.get_task(types.TaskQueryParams(**params)))]
        return [as_json(await client.cancel_task(types.TaskIdParams(**params)))]


agents = {
    f"{binding} {mode}": partial(agent_app, binding, mode == "streaming")
    for binding in ("JSONRPC", "HTTP+JSON")
    for mode in ("streaming", "blocking")
}
harness.serve({**agents, "caller": harness.caller_app(call)})
