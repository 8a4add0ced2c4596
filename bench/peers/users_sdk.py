"""The six tools of doc/examples/users on the official MCP SDK: users_sdk.py API_URL.

The descriptions, constraints and results are the manifest's, word for word.
"""

import json
import sys
from collections import Counter
from typing import Annotated, Any
from urllib.parse import urlencode
from urllib.request import urlopen

from mcp.server.mcpserver import MCPServer
from pydantic import Field

server = MCPServer("users", log_level="ERROR")


def fetch(path: str = "", **query: str) -> Any:
    with urlopen(f"{sys.argv[1]}/users{path}?{urlencode(query)}") as response:
        return json.load(response)


def brief(users: list[dict[str, str]]) -> str:
    return "".join(f"{user['id']}:{user['name']}\n" for user in users)


@server.tool()
def count() -> str:
    """Count all users"""
    return f"{len(fetch())}\n"


@server.tool(name="list")
def users() -> str:
    """List all users as id:name"""
    return brief(fetch())


@server.tool()
def search(input: str) -> str:
    """Find users by part of a name"""
    return brief(fetch(name=input))


@server.tool()
def get(input: Annotated[str, Field(pattern=r"^\d+$")]) -> str:
    """Show the user with an id"""
    return "".join(f"{key}: {value}\n" for key, value in fetch(f"/{input}").items())


@server.tool()
def in_city(input: str) -> str:
    """List the users in a city"""
    return brief(fetch(city=input))


@server.tool()
def cities() -> str:
    """Count the users in each city"""
    counts = Counter(user["city"] for user in fetch())
    return "".join(f"{city}:{number}\n" for city, number in sorted(counts.items()))


server.run()
