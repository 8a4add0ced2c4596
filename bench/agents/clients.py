"""Starts each client, and speaks its model's streaming API."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .script import Builtin, Call, Mcp, Shell

Json = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """Holds what the client itself reports of a session."""

    answer: str
    turns: int
    input_tokens: int
    output_tokens: int


class Client(ABC):
    """A client that a scripted model can drive."""

    target: str  # for `mcp-cli install --target`
    program: str

    @abstractmethod
    def use_model(self, home: Path, url: str) -> dict[str, str]:
        """Points the client at a scripted model; returns the variables that it needs."""

    @abstractmethod
    def arguments(self, prompt: str, baseline: bool) -> list[str]: ...

    @abstractmethod
    def encode(self, call: Call) -> tuple[str, Json]:
        """Returns the tool's name and arguments, as this client's model would write them."""

    @abstractmethod
    def call_events(self, calls: list[tuple[str, Call]]) -> list[Json]: ...

    @abstractmethod
    def answer_events(self, text: str) -> list[Json]: ...

    @abstractmethod
    def tool_results(self, request: Json) -> dict[str, str]:
        """Returns each tool's reply in `request`, by call id."""

    def unwrap(self, reply: str) -> str:
        """Returns a reply without the client's own header."""
        return reply


class MeasuredClient(Client):
    """A client that the benchmark measures."""

    title: str
    folder: str  # under bench/
    key_variable: str

    @abstractmethod
    def outcome(self, stdout: str) -> Outcome: ...


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)


class Codex(MeasuredClient):
    target = "codex"
    title = "Codex"
    program = "codex"
    folder = "codex-forkexec"
    key_variable = "CODEX_API_KEY"

    def use_model(self, home: Path, url: str) -> dict[str, str]:
        (home / ".codex").mkdir()
        # This model calls tools directly; others call them from code.
        (home / ".codex/config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "scripted"\n\n[model_providers.scripted]\n'
            f'name = "scripted"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
            # Without a network, these would add seconds of retries to every session.
            "\n[analytics]\nenabled = false\n\n[features]\nplugins = false\n"
        )
        return {}

    def arguments(self, prompt: str, baseline: bool) -> list[str]:
        return ["exec", "--json", "--sandbox", "workspace-write", prompt]

    def outcome(self, stdout: str) -> Outcome:
        events = [json.loads(line) for line in stdout.splitlines()]
        items = [event["item"] for event in events if event["type"] == "item.completed"]
        answers = [item["text"] for item in items if item["type"] == "agent_message"]
        # Codex does not report model turns, so each call counts as one.
        calls = sum(
            item["type"] in {"command_execution", "mcp_tool_call", "file_change"} for item in items
        )
        usage = events[-1]["usage"]
        return Outcome(answers[-1], calls + 1, usage["input_tokens"], usage["output_tokens"])

    def encode(self, call: Call) -> tuple[str, Json]:
        if isinstance(call, Shell):
            # After the default 10 s, a search on a slow machine would need another turn.
            return "exec_command", {"cmd": call.command, "yield_time_ms": 30000}
        return call.tool, call.arguments

    def call_events(self, calls: list[tuple[str, Call]]) -> list[Json]:
        items = []
        for call_id, call in calls:
            name, arguments = self.encode(call)
            item = {"call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
            namespace = {"namespace": "mcp__mcp_cli"} if isinstance(call, Mcp) else {}
            items.append({"type": "function_call", **item, **namespace})
        return self._stream(items)

    def answer_events(self, text: str) -> list[Json]:
        content = [{"type": "output_text", "text": text}]
        return self._stream([{"type": "message", "role": "assistant", "content": content}])

    def _stream(self, items: list[Json]) -> list[Json]:
        return [
            {"type": "response.created", "response": {"id": "scripted"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": "scripted"}},
        ]

    def tool_results(self, request: Json) -> dict[str, str]:
        outputs = (i for i in request["input"] if i.get("type") == "function_call_output")
        return {item["call_id"]: text_of(item["output"]) for item in outputs}

    def unwrap(self, reply: str) -> str:
        return reply.split("Output:\n", 1)[-1]


class ClaudeCode(MeasuredClient):
    target = "claude-code"
    title = "Claude Code"
    program = "claude"
    folder = "claudecode-forkexec"
    key_variable = "ANTHROPIC_API_KEY"

    def use_model(self, home: Path, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def arguments(self, prompt: str, baseline: bool) -> list[str]:
        # With mcp-cli, the client has only the permissions that `install` gave it.
        allowed = ["--allowedTools", "Bash,Edit,Write"] if baseline else []
        return ["-p", prompt, "--output-format", "json", "--permission-mode", "default", *allowed]

    def outcome(self, stdout: str) -> Outcome:
        result = json.loads(stdout)
        usage = result["usage"]
        kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        sent = sum(usage[kind] for kind in kinds)
        return Outcome(result["result"], result["num_turns"], sent, usage["output_tokens"])

    def encode(self, call: Call) -> tuple[str, Json]:
        if isinstance(call, Shell):
            return "Bash", {"command": call.command}
        if isinstance(call, Builtin):
            return call.tool, call.arguments
        return f"mcp__mcp-cli__{call.tool}", call.arguments

    def call_events(self, calls: list[tuple[str, Call]]) -> list[Json]:
        blocks: list[tuple[Json, Json]] = []
        for call_id, call in calls:
            name, arguments = self.encode(call)
            start = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            blocks.append((start, delta))
        return self._stream(calls[0][0], blocks, "tool_use")

    def answer_events(self, text: str) -> list[Json]:
        block = ({"type": "text", "text": ""}, {"type": "text_delta", "text": text})
        return self._stream("answer", [block], "end_turn")

    def _stream(self, name: str, blocks: list[tuple[Json, Json]], stop: str) -> list[Json]:
        usage = {"input_tokens": 0, "output_tokens": 0}
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "scripted"}
        events: list[Json] = [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        ]
        for index, (start, delta) in enumerate(blocks):
            events += [
                {"type": "content_block_start", "index": index, "content_block": start},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
        return [*events, {"type": "message_stop"}]

    def tool_results(self, request: Json) -> dict[str, str]:
        contents = (m["content"] for m in request["messages"] if isinstance(m["content"], list))
        blocks = (b for content in contents for b in content if b["type"] == "tool_result")
        return {block["tool_use_id"]: text_of(block["content"]) for block in blocks}


CLIENTS: dict[str, MeasuredClient] = {client.target: client for client in (Codex(), ClaudeCode())}
