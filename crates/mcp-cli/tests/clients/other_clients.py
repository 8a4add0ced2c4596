"""The clients that these tests drive and the benchmark does not."""

import json
from pathlib import Path

from agents.clients import Client, Json, text_of
from agents.script import Builtin, Call


class Opencode(Client):
    target = program = "opencode"

    def use_model(self, home: Path, url: str) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1"},
            "models": {"model": {}},
        }
        config = {"provider": {"scripted": provider}, "model": "scripted/model"}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        }

    def arguments(self, prompt: str, baseline: bool) -> list[str]:
        return ["run", "--title", "test", prompt]

    def encode(self, call: Call) -> tuple[str, Json]:
        return call.tool if isinstance(call, Builtin) else f"mcp-cli_{call.tool}", call.arguments

    def call_events(self, calls: list[tuple[str, Call]]) -> list[Json]:
        encoded = []
        for index, (call_id, call) in enumerate(calls):
            name, arguments = self.encode(call)
            function = {"name": name, "arguments": json.dumps(arguments)}
            encoded.append({"index": index, "id": call_id, "function": function})
        return [{"choices": [{"delta": {"tool_calls": encoded}, "finish_reason": "tool_calls"}]}]

    def answer_events(self, text: str) -> list[Json]:
        return [{"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]}]

    def tool_results(self, request: Json) -> dict[str, str]:
        results = (message for message in request["messages"] if message["role"] == "tool")
        return {result["tool_call_id"]: text_of(result["content"]) for result in results}


class Gemini(Client):
    target = program = "gemini"

    def use_model(self, home: Path, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "scripted",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def arguments(self, prompt: str, baseline: bool) -> list[str]:
        return ["--model", "gemini-2.5-pro", "--prompt", prompt]

    def encode(self, call: Call) -> tuple[str, Json]:
        prefix = "" if isinstance(call, Builtin) else "mcp_mcp-cli_"
        return prefix + call.tool, call.arguments

    def call_events(self, calls: list[tuple[str, Call]]) -> list[Json]:
        encoded = ((call_id, *self.encode(call)) for call_id, call in calls)
        return self._stream(
            [{"functionCall": {"id": i, "name": name, "args": args}} for i, name, args in encoded]
        )

    def answer_events(self, text: str) -> list[Json]:
        return self._stream([{"text": text}])

    def _stream(self, parts: list[Json]) -> list[Json]:
        content = {"role": "model", "parts": parts}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]

    def tool_results(self, request: Json) -> dict[str, str]:
        parts = (part for content in request["contents"] for part in content["parts"])
        results = (part["functionResponse"] for part in parts if "functionResponse" in part)
        return {result["id"]: json.dumps(result["response"]) for result in results}
