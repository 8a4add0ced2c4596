"""A model on loopback that plays a script, and records what the client sends it."""

import json
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .clients import Client, Json
from .script import Call, Script


@dataclass
class Conversation:
    """One run of a script."""

    script: Script
    requests: list[Json] = field(default_factory=list)
    # These record what the model said, and what the tools replied.
    outputs: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)
    failure: str | None = None
    pending: list[str] = field(default_factory=list)

    def respond(self, client: Client, request: Json) -> list[Json]:
        self.requests.append(request)
        try:
            calls = self._advance(client, request)
        except StopIteration as end:
            return self._answer(client, end.value)
        except Exception:  # noqa: BLE001 - any error in a script fails its task
            self.failure = traceback.format_exc()
            return self._answer(client, "The script failed.")
        self.pending = [f"call_{len(self.requests)}_{n}" for n in range(len(calls))]
        encoded = [client.encode(call) for call in calls]
        said = [f"{name} {json.dumps(arguments)}" for name, arguments in encoded]
        self.outputs += said
        self.transcript += [f">>> {line}" for line in said]
        return client.call_events(list(zip(self.pending, calls, strict=True)))

    def _advance(self, client: Client, request: Json) -> list[Call]:
        if not self.pending:
            return next(self.script)
        results = client.tool_results(request)
        replies = [results[call_id] for call_id in self.pending]
        self.replies += replies
        self.transcript += replies
        return self.script.send([client.unwrap(reply) for reply in replies])

    def _answer(self, client: Client, text: str) -> list[Json]:
        self.outputs.append(text)
        self.transcript.append(f"=== {text}")
        return client.answer_events(text)


class ScriptedModel(ThreadingHTTPServer):
    """Serves `conversation`, which the caller sets before each session."""

    conversation: Conversation

    def __init__(self, client: Client) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.client = client
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


def _frame(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        client = self.server.client
        if request.get("tools"):
            events = self.server.conversation.respond(client, request)
        else:
            # The client also sends side requests, such as one for the session's title.
            events = client.answer_events("ok")
        body = "".join(map(_frame, events)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
