"""A toolnexus toolkit with one skill and no built-in tools, served on the model at the URL in the first argument."""

import harness

import asyncio
import sys

from toolnexus import create_client, create_toolkit
from toolnexus.skill import SkillDef


async def main():
    skill = SkillDef(name="forecast", description="Gives the weather.", content="Say what the weather is.")
    toolkit = await create_toolkit(skills=[skill], builtins=False)
    client = create_client(base_url=sys.argv[1], style="openai", model="scripted", api_key="unused")
    server = await toolkit.serve("127.0.0.1:0", client=client, a2a={"name": "weather-desk"})
    harness.announce({"agent": server.url})
    await asyncio.Event().wait()


asyncio.run(main())
