"""Drives the real clients with a scripted model, in a temporary home and with no network.

`scripts/test` installs the clients, and builds the programs. `MCP_CLI_PROGRAMS` names another
folder of programs to try.
"""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from agents.clients import Client, Json
from agents.isolation import keep_to_loopback
from agents.model import Conversation, ScriptedModel
from agents.script import Call, Script

CHECKOUT = Path(__file__).resolve().parents[4]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"))
PROGRAMS = Path(os.environ.get("MCP_CLI_PROGRAMS", TARGET / "debug")).resolve()


@dataclass
class Delegating(Conversation):
    """A conversation whose subagents, each known by its prompt, play scripts of their own."""

    subagents: dict[str, Conversation] = field(default_factory=dict)

    def respond(self, client: Client, request: Json) -> list[Json]:
        for prompt, subagent in self.subagents.items():
            if prompt in json.dumps(request["messages"][0]):
                return subagent.respond(client, request)
        return super().respond(client, request)


class Machine:
    """A home folder with one client, and a repository that holds `a.txt` and `web/a.txt`."""

    bridge = PROGRAMS / "mcp-cli-bridge"

    def __init__(self, top: Path, client: Client) -> None:
        self.client, self.home, self.root = client, top / "home", top / "project"
        self.home.mkdir()
        self.model = ScriptedModel(client)
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        } | client.use_model(self.home, self.model.url)
        self.write("a.txt", "root\n")
        self.write("web/a.txt", "web\n")
        self.start("git", "init", "-q")
        self.start("git", "add", "-A")
        self.start("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "First")

    def path(self, name: str) -> Path:
        return self.home / name[2:] if name.startswith("~/") else self.root / name

    def write(self, name: str, content: str | Json) -> None:
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(content if isinstance(content, str) else json.dumps(content))

    def read(self, name: str) -> str:
        return self.path(name).read_text()

    def json(self, name: str) -> Json:
        return json.loads(self.read(name))

    def update(self, name: str, **settings: object) -> None:
        self.write(name, self.json(name) | settings)

    def start(self, *command: str, folder: str = "") -> str:
        cwd = self.path(folder)
        # A daemon that a client starts could hold a pipe open, so the output goes to a file.
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.run(
                command,
                cwd=cwd,
                env=self.environment | {"PWD": str(cwd)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=180,
            )
            output.seek(0)
            text = output.read()
        assert process.returncode == 0, text
        return text

    def mcp_cli(self, *arguments: str) -> str:
        return self.start(str(PROGRAMS / "mcp-cli"), *arguments)

    def install(self, *flags: str) -> str:
        return self.mcp_cli("install", "--target", self.client.target, *flags)

    def play(
        self,
        script: Script,
        folder: str = "",
        flags: tuple[str, ...] = (),
        subagents: dict[str, Script] | None = None,
    ) -> Conversation:
        """Runs one session to the script's end. What the client printed is left in `printed`."""
        others = {prompt: Conversation(each) for prompt, each in (subagents or {}).items()}
        conversation = self.model.conversation = Delegating(script, subagents=others)
        arguments = self.client.arguments("Go.", baseline=False)
        self.printed = self.start(self.client.program, *arguments, *flags, folder=folder)
        for each in [conversation, *others.values()]:
            # pytest shows this when the test fails.
            print(*each.transcript, sep="\n")
            assert each.failure is None, each.failure
            assert each.transcript and each.transcript[-1].startswith("=== "), self.printed
        return conversation

    def replies(self, *calls: Call, folder: str = "", flags: tuple[str, ...] = ()) -> list[str]:
        """Runs a session that makes one call in each turn."""
        return self.play(one_by_one(calls), folder, flags).replies

    def last_offered(self) -> set[str]:
        """Names the tools that the model was offered at the start of the last session."""
        return tool_names(self.model.conversation.requests[0]["tools"])

    def offered(self, *flags: str) -> set[str]:
        self.replies(flags=flags)
        return self.last_offered()

    def close(self) -> None:
        self.model.shutdown()
        self.model.server_close()
        for worktree in [self.root, *self.root.glob(".claude/worktrees/*")]:
            self.mcp_cli("stop", "--root", str(worktree))


def one_by_one(calls: tuple[Call, ...]) -> Script:
    for call in calls:
        yield [call]
    return "Done."


def tool_names(tools: list[Json]) -> set[str]:
    """Reads the list of tools in any of the models' formats."""
    names = set()
    for tool in tools:
        if members := tool.get("tools") or tool.get("functionDeclarations"):
            names |= tool_names(members)
        else:
            names.add(tool.get("function", tool).get("name") or tool["type"])
    return names


def pytest_sessionstart() -> None:
    keep_to_loopback()


@pytest.fixture
def machine_with():
    machines = []
    # The path of a daemon's socket must be short, and pytest's own folders are not.
    with tempfile.TemporaryDirectory() as top:

        def make(client: Client) -> Machine:
            machines.append(Machine(Path(tempfile.mkdtemp(dir=top)).resolve(), client))
            return machines[-1]

        yield make
        for machine in machines:
            machine.close()
