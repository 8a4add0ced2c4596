"""The process that keeps a run's shell and MCP session alive between turns."""

import contextlib
import os
import shutil
import signal
import socket
import sys
import traceback
from dataclasses import replace
from pathlib import Path

from agents.isolation import keep_to_loopback

from . import turn
from .bridge import PROGRAMS
from .checkout import Project
from .errors import TrialError
from .trial import Plan, dialogue

_IDLE_SECONDS = 1800


def start(plan: Plan) -> None:
    """Makes the run's folder, and returns when the first task is ready."""
    for task in plan.tasks:
        Project.of(task, plan.clones).history(task.commit)
    if plan.run.exists():
        raise TrialError(f"{plan.run} exists already. Name a new folder.")
    (plan.run / "log").mkdir(parents=True)
    # With its own copy, a run is not disturbed by a rebuild.
    copies = plan.run / "programs"
    copies.mkdir()
    for name in PROGRAMS if plan.arm != "shell" else ():
        shutil.copy2(plan.programs / name, copies)
    program = plan.run / "turn"
    program.write_text(f"#!{sys.executable} -IS\n{Path(turn.__file__).read_text()}")
    program.chmod(0o755)
    with contextlib.chdir(plan.run):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind("socket")
            listener.listen()
            if os.fork() == 0:
                try:
                    _detach()
                    _serve(replace(plan, programs=copies), listener)
                finally:
                    os._exit(0)
        try:
            turn.exchange(b"wait\n")
        except OSError as error:
            raise TrialError(f"The run did not start:\n{Path('server.log').read_text()}") from error


def stop(run: Path) -> None:
    """Returns when the run has ended. Its current task stays unfinished."""
    with contextlib.chdir(run), contextlib.suppress(OSError):
        turn.exchange(b"stop\n")


def _detach() -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The run was terminated."))
    with open(os.devnull) as nothing, open("server.log", "w") as log:
        for source, descriptor in ((nothing, 0), (log, 1), (log, 2)):
            os.dup2(source.fileno(), descriptor)


def _serve(plan: Plan, listener: socket.socket) -> None:
    """Writes each reply to `reply.txt`, and then hangs up on the client that waits for it."""

    def show(text: str) -> None:
        Path("reply.txt").write_text(text, errors="replace")

    listener.settimeout(_IDLE_SECONDS)
    client = None
    try:
        if sys.platform == "linux":
            keep_to_loopback()
        with contextlib.closing(dialogue(plan)) as conversation:
            show(next(conversation))
            while True:
                client, _ = listener.accept()
                with client.makefile("rb") as stream:
                    verb, text = stream.readline(), stream.read().decode(errors="replace")
                if verb == b"stop\n":
                    raise StopIteration("This run was stopped.")
                if verb == b"turn\n":
                    show(conversation.send(text))
                client.close()
    except StopIteration as end:
        show(end.value)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the model must hear of any failure
        traceback.print_exc()
        show(f"This run has failed, so stop and report this: {error!r}")
    finally:
        Path("socket").unlink()
        shutil.rmtree(plan.programs)
        if client:
            client.close()
