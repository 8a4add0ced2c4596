"""Checks that a task can be solved, and is not solved already."""

import time
from pathlib import Path

from agents.trees import git

from .bridge import open_bridge
from .catalog import Task
from .checkout import Checkout, fresh_checkout
from .errors import TrialError


def _apply_fix(task: Task, checkout: Checkout) -> None:
    def changed(kinds: str) -> list[str]:
        options = ["--name-only", "-z", "--no-renames", f"--diff-filter={kinds}"]
        return git(checkout.project.clone, "diff", *options, task.commit, task.fix).split("\0")[:-1]

    checkout.take_from(task.fix, changed("AM"))
    for path in changed("D"):
        (checkout.root / path).unlink()


def _verify_change(task: Task, clones: Path, programs: Path) -> str:
    with fresh_checkout(task, clones) as checkout:
        if checkout.run_hidden_tests(task)[0]:
            raise TrialError("its tests pass without the fix")
        _apply_fix(task, checkout)
        start = time.monotonic()
        passed, output = checkout.run_hidden_tests(task)
        in_shell = time.monotonic() - start
        if not passed:
            raise TrialError(f"its tests fail with the fix:\n{output[-3000:]}")
    with fresh_checkout(task, clones) as checkout, open_bridge(programs, checkout) as bridge:
        _apply_fix(task, checkout)
        start = time.monotonic()
        command = checkout.test_command(task)
        reply = bridge.call("run", {"command": command, "wait": 240})
        if not reply.text.startswith("exit 0"):
            raise TrialError(f"its tests fail in the sandbox:\n{reply.text}")
        return f"tests take {in_shell:.0f} s, and {time.monotonic() - start:.0f} s in the sandbox"


def verify(task: Task, clones: Path, programs: Path) -> str:
    """Returns what was found, or raises TrialError."""
    if task.fix:
        return _verify_change(task, clones, programs)
    if missing := task.missing(task.reference):
        raise TrialError(f"its reference answer lacks {missing}")
    if not task.missing(task.prompt):
        raise TrialError("its prompt passes as an answer")
    with fresh_checkout(task, clones):
        return "the reference answer passes"
