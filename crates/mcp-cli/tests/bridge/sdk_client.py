"""Usage: sdk_client.py BRIDGE MODE

Plays an editor with the official SDK: starts the bridge in the home folder,
and names the current directory as its root.
"""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types

MANIFEST = """\
description: Greets
files:
  - {name: say, type: read_invoke, description: Says hello, handler: echo hello}
"""


def add_registry_tool() -> None:
    folder = Path(os.environ["MCP_CLI_HOME"], "tools/greet")
    folder.mkdir(parents=True)
    (folder / "folder.yaml").write_text(MANIFEST)


async def main(bridge: str, mode: str) -> None:
    list_changed = asyncio.Event()

    async def on_message(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            list_changed.set()

    async def list_roots(context: object) -> types.ListRootsResult:
        return types.ListRootsResult.model_validate({"roots": [{"uri": Path.cwd().as_uri()}]})

    server = StdioServerParameters(command=bridge, cwd=Path.home(), env=dict(os.environ))
    async with Client(
        server, mode=mode, list_roots_callback=list_roots, message_handler=on_message, cache=None
    ) as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto")
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == [
            "read",
            "grep",
            "find",
            "git",
            "code",
            "edit",
            "run",
        ]

        found = await client.call_tool("grep", {"pattern": "alpha"})
        assert not found.is_error and "a.txt" in str(found.content), found
        assert (await client.call_tool("read", {"targets": ["absent"]})).is_error

        if mode == "legacy":
            add_registry_tool()
            await list_changed.wait()
        else:
            async with client.listen(tools_list_changed=True) as events:
                add_registry_tool()
                await anext(aiter(events))
        assert "greet__say" in [tool.name for tool in (await client.list_tools()).tools]


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), timeout=120))
