"""One MCP session with the real bridge."""

import contextlib
import itertools
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from agents.clients import Json

from .checkout import Checkout
from .errors import TrialError
from .log import MCP_PREFIX, Reply

PROGRAMS = ("mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon")

_WARM_SECONDS = 120


class Bridge:
    """A client that offers no roots and no forms, so nothing is granted on request."""

    def __init__(self, programs: Path, checkout: Checkout) -> None:
        self._programs, self._checkout = programs, checkout
        self._ids = itertools.count(1)
        self._process = subprocess.Popen(
            [programs / "mcp-cli-bridge"],
            cwd=checkout.root,
            env=checkout.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.instructions = ""
        self.definitions: list[Json] = []

    def handshake(self) -> None:
        client = {"name": "live-trial", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.instructions = self._request("initialize", hello)["result"].get("instructions", "")
        self._send({"method": "notifications/initialized"})
        self.definitions = [
            {
                "name": MCP_PREFIX + tool["name"],
                "description": tool["description"],
                "input_schema": tool["inputSchema"],
            }
            for tool in self._request("tools/list", {})["result"]["tools"]
        ]

    def call(self, tool: str, arguments: Json) -> Reply:
        name = tool.removeprefix(MCP_PREFIX)
        response = self._request("tools/call", {"name": name, "arguments": arguments})
        if error := response.get("error"):
            return Reply(f"MCP error {error['code']}: {error['message']}", failed=True)
        text = "\n".join(block.get("text", "") for block in response["result"]["content"])
        return Reply(text, response["result"].get("isError", False))

    def warm(self) -> None:
        """Waits for the daemon's index and its first git status, and until it is idle."""
        deadline = time.monotonic() + _WARM_SECONDS
        while not self._is_idle():
            if time.monotonic() > deadline:
                raise TrialError(f"the index of {self._checkout.root} was never ready")
            time.sleep(0.2)
        self._command("call", "git.status")

    def _is_idle(self) -> bool:
        status = json.loads(self._command("call", "daemon.status"))
        return status["index"] == "ready" and not status.get("parsing_ahead")

    def close(self) -> None:
        """Ends the bridge first, so that it cannot start another daemon."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=10)
        self._process.kill()
        self._process.wait()
        self._command("stop")

    def _command(self, *arguments: str) -> str:
        command = [str(self._programs / "mcp-cli"), *arguments]
        code, output = self._checkout.bash('exec "$@"', _WARM_SECONDS, *command)
        if code != 0:
            raise TrialError(f"mcp-cli {' '.join(arguments)} failed: {output}")
        return output

    def _send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _request(self, method: str, parameters: Json) -> Json:
        request_id = next(self._ids)
        self._send({"id": request_id, "method": method, "params": parameters})
        for line in self._process.stdout or ():
            message: Json = json.loads(line)
            if message.get("id") == request_id and "method" not in message:
                return message
        raise TrialError(f"the bridge exited during {method}")


@contextlib.contextmanager
def open_bridge(programs: Path, checkout: Checkout) -> Iterator[Bridge]:
    """Afterwards neither the bridge nor its daemon runs."""
    with contextlib.closing(Bridge(programs, checkout)) as bridge:
        bridge.handshake()
        yield bridge
