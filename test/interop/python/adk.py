"""Google ADK, on either a2a-sdk: an LlmAgent behind `to_a2a`, and a `RemoteA2aAgent` as a sub-agent."""

import harness

from functools import partial
from urllib.parse import urlsplit

import httpx
from a2a.client import ClientConfig, ClientFactory
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import LongRunningFunctionTool
from google.genai.types import Content, Part


def get_weather(city: str) -> dict:
    """Gives the weather in a city."""
    return {"sky": f"sunny in {city}"}


def ask_manager(amount: int) -> None:
    """Asks a manager to approve an amount."""


def calling(tool, **args):
    return Part.from_function_call(name=tool, args=args)


def reply_to(contents):
    said = [part.text for content in contents if content.role == "user" for part in content.parts if part.text]
    last = contents[-1].parts[-1]
    if last.function_response:
        return [Part(text=f"It is {last.function_response.response['sky']}.")]
    if last.inline_data:
        backwards = Part.from_bytes(data=last.inline_data.data[::-1], mime_type=last.inline_data.mime_type)
        return [Part(text="Backwards."), backwards]
    if said[-1] == "weather":
        return [Part(text="Let me look."), calling("get_weather", city="Chennai")]
    if said[-1] == "approve":
        return [Part(text="A manager must approve."), calling("ask_manager", amount=500)]
    if said[-1] == "fail":
        raise RuntimeError("out of coffee")
    return [Part(text="They want an echo.", thought=True), Part(text=f"heard: {' | '.join(said)}")]


class DeskModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=Content(role="model", parts=reply_to(llm_request.contents)))


class DelegatingModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=Content(role="model", parts=[calling("transfer_to_agent", agent_name="remote")]))


def agent_app(executor_factory, url):
    tools = [get_weather, LongRunningFunctionTool(ask_manager)]
    agent = LlmAgent(name="desk", description="Does as it is told.", model=DeskModel(model="scripted"), tools=tools)
    return to_a2a(agent, host="127.0.0.1", port=urlsplit(url).port, agent_executor_factory=executor_factory)


def text_of(events):
    parts = [part for event in events if event.author == "remote" and event.content for part in event.content.parts]
    return "".join(part.text for part in parts if part.text and not part.thought)


def outcome_of(events):
    """What an ADK app is shown as a turn goes, and what its session keeps."""
    return {
        "streamed": text_of(event for event in events if event.partial),
        "kept": text_of(event for event in events if not event.partial),
        "failed": any(event.error_message or event.error_code for event in events),
    }


async def call(card_url, headers, streaming, delegated, prompts):
    async with httpx.AsyncClient(headers=headers, timeout=30) as http:
        factory = ClientFactory(ClientConfig(httpx_client=http, streaming=streaming))
        agent = RemoteA2aAgent("remote", card_url, a2a_client_factory=factory)
        if delegated:
            agent = LlmAgent(name="front", model=DelegatingModel(model="scripted"), sub_agents=[agent])
        runner = InMemoryRunner(agent)
        session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
        outcomes = []
        for prompt in prompts:
            message = Content(role="user", parts=[Part(text=prompt)])
            events = runner.run_async(user_id="user", session_id=session.id, new_message=message)
            outcomes.append(outcome_of([event async for event in events]))
        return outcomes


harness.serve(
    {
        "default executor": partial(agent_app, None),
        "new executor": partial(agent_app, lambda runner: A2aAgentExecutor(runner=runner, force_new_version=True)),
        "caller": harness.caller_app(call),
    }
)
