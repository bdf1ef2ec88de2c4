"""The Python SDK's default handler on uvicorn, with the same echo turn and no authentication."""

import json
import os
import socket
import sys
import threading
import time

import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        await task.add_artifact([new_text_part(context.get_user_input())], "answer", last_chunk=True)
        await task.complete()

    async def cancel(self, context, event_queue):
        pass


def obey(url):
    """Answers each line with the microseconds of CPU so far, until its input closes."""
    print(json.dumps(url), flush=True)
    for _ in sys.stdin:
        print(time.process_time_ns() // 1000, flush=True)
    os._exit(0)


# asyncio sets TCP_NODELAY only on sockets that name their protocol.
listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
listener.bind(("127.0.0.1", 0))
listener.listen()
url = f"http://127.0.0.1:{listener.getsockname()[1]}/a2a"
card = types.AgentCard(
    name="Echo",
    description="Repeats its prompt.",
    version="1.0.0",
    supported_interfaces=[types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
    capabilities=types.AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[types.AgentSkill(id="echo", name="Echo", description="Repeats its prompt.", tags=["echo"])],
)
app = Starlette(routes=create_jsonrpc_routes(DefaultRequestHandler(Echo(), InMemoryTaskStore(), card), "/a2a"))
threading.Thread(target=obey, args=[url], daemon=True).start()
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])
