"""An MCP server on the official SDK, for a manifest to wrap."""

import asyncio
import os
import sys
import uuid

from mcp.server.mcpserver import MCPServer

server = MCPServer("atlas")
INSTANCE = uuid.uuid4().hex
both_arrived = asyncio.Barrier(2)


@server.tool()
def locate(city: str) -> str:
    return f"found {city}"


@server.tool()
def route(postcode: str, days: int, budget: float | None = None, scenic: bool = False) -> str:
    """Plans a route."""
    return repr((postcode, days, budget, scenic))


@server.tool()
def neighbours() -> list[str]:
    return ["north", "south"]


@server.tool()
def instance() -> str:
    return f"{INSTANCE} {sys.argv[1]}"


@server.tool()
async def meet(name: str) -> str:
    """Answers only when two calls are in flight."""
    await both_arrived.wait()
    return name


@server.tool()
def readable(path: str) -> str:
    try:
        with open(path, encoding="utf-8"):
            return "yes"
    except OSError:
        return "no"


@server.tool()
def crash() -> str:
    print("last words", file=sys.stderr, flush=True)
    os._exit(1)


server.run()
