"""Runs one client on one task, in a home folder of its own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .clients import MeasuredClient, Outcome
from .model import Conversation, ScriptedModel
from .tasks import Task
from .trees import edited, git

_DEADLINE_SECONDS = 900


class TaskError(Exception):
    """A session did not end with the right answer."""


@dataclass
class Session:
    seconds: float
    outcome: Outcome
    conversation: Conversation | None  # None with a live model
    programs: list[str]  # those started, if it was traced


class Setup:
    """A home folder in which the client has its own tools, or has mcp-cli's."""

    def __init__(
        self, home: Path, client: MeasuredClient, model: ScriptedModel | None, mcp_cli: Path | None
    ) -> None:
        self.client, self.model, self.mcp_cli, self.home = client, model, mcp_cli, home
        self.state = home / ".mcp-cli"
        self.trace = home.with_suffix(".trace")
        home.mkdir()
        self.trace.touch()
        # The interpreter comes first, so that no version manager's shim is counted.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        (home / ".profile").write_text(f"export PATH={shlex.quote(path)}\n")
        self.environment = {
            "HOME": str(home),
            "PATH": path,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        if model:
            self.environment |= client.use_model(home, model.url)
        else:
            self.environment[client.key_variable] = os.environ[client.key_variable]
        if mcp_cli:
            self._mcp_cli(home, "install", "--target", client.target, "--prefer-mcp")

    def warm(self, root: Path, traced: bool) -> None:
        """Starts a daemon, and waits for its index and its first git status."""
        self.stop(root)
        self._mcp_cli(root, "call", "ping", traced=traced)
        deadline = time.monotonic() + _DEADLINE_SECONDS
        while json.loads(self._mcp_cli(root, "call", "daemon.status"))["index"] != "ready":
            if time.monotonic() > deadline:
                raise TaskError(f"the index of {root} was never ready")
            time.sleep(0.2)
        self._mcp_cli(root, "call", "git.status")

    def stop(self, root: Path) -> None:
        self._mcp_cli(root, "stop")

    def forget(self, root: Path) -> None:
        """Leaves no daemon and no index."""
        self.stop(root)
        shutil.rmtree(self.state, ignore_errors=True)

    def run(self, task: Task, root: Path, traced: bool) -> Session:
        conversation = None
        if self.model:
            conversation = Conversation(task.with_mcp() if self.mcp_cli else task.with_shell())
            self.model.conversation = conversation
        command = [self.client.program, *self.client.arguments(task.prompt, not self.mcp_cli)]
        try:
            with edited(root, task.edits):
                trace_start, start = self.trace.stat().st_size, time.perf_counter()
                stdout = self._start(command, root, traced)
                seconds = time.perf_counter() - start
                programs = self.trace.read_bytes()[trace_start:].decode().splitlines()
                outcome = self.client.outcome(stdout)
                error = (conversation and conversation.failure) or task.check(outcome.answer, root)
        finally:
            if task.writes:
                git(root, "checkout", "-q", "--", ".")
                git(root, "clean", "-qfdx")
        if error:
            transcript = "\n".join(conversation.transcript) if conversation else outcome.answer
            raise TaskError(f"{transcript}\n\n{task.name} failed in {self.home.name}: {error}")
        return Session(seconds, outcome, conversation, programs)

    def _mcp_cli(self, root: Path, *arguments: str, traced: bool = False) -> str:
        return self._start([str(self.mcp_cli), *arguments], root, traced)

    def _start(self, command: list[str], cwd: Path, traced: bool) -> str:
        tracer = [sys.executable, "-I", str(Path(__file__).with_name("tracer.py")), str(self.trace)]
        # Output goes to files, since the tracer lives on with a daemon and would hold a pipe open.
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            process = subprocess.run(
                tracer + command if traced else command,
                cwd=cwd,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                check=False,
            )
            stdout.seek(0)
            stderr.seek(0)
            if process.returncode:
                raise TaskError(f"{shlex.join(command)} failed:\n{stdout.read()}{stderr.read()}")
            return stdout.read()
