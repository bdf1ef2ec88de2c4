"""A fasta2a worker. Parts have a `kind` in fasta2a 0.6, and none in 2."""

import harness

from contextlib import asynccontextmanager
from importlib.metadata import version
from uuid import uuid4

from fasta2a import FastA2A, Worker
from fasta2a.broker import InMemoryBroker
from fasta2a.storage import InMemoryStorage

HAS_KINDS = version("fasta2a").startswith("0.")


def of_kind(kind, **fields):
    return {"kind": kind, **fields} if HAS_KINDS else fields


class Desk(Worker):
    async def run_task(self, params):
        parts = params["message"]["parts"]
        said = [*(await self.storage.load_context(params["context_id"]) or []), parts[0]["text"]]
        await self.storage.update_context(params["context_id"], said)
        await self.storage.update_task(params["id"], state="working")
        if said[-1] == "fail":
            raise RuntimeError("out of coffee")
        answer = [of_kind("text", text=f"heard: {' | '.join(said)}")]
        answer += [of_kind("data", data={"seen": part["data"]}) for part in parts if "data" in part]
        # As Pydantic AI's worker does, the answer is both a message and an artifact.
        messages = [of_kind("message", role="agent", message_id=str(uuid4()), parts=answer)]
        await self.storage.update_task(params["id"], "completed", self.build_artifacts(answer), messages)

    async def cancel_task(self, params):
        await self.storage.update_task(params["id"], state="canceled")

    def build_message_history(self, history):
        return history

    def build_artifacts(self, result):
        return [{"artifact_id": str(uuid4()), "parts": result}]


def agent_app(url):
    storage, broker = InMemoryStorage(), InMemoryBroker()

    @asynccontextmanager
    async def lifespan(app):
        async with app.task_manager, Desk(broker=broker, storage=storage).run():
            yield

    return FastA2A(storage=storage, broker=broker, lifespan=lifespan, url=url)


harness.serve({"agent": agent_app})
