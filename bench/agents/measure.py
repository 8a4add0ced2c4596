"""Runs every task in the three passes, and turns the sessions into figures."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from . import tokens
from .session import Session, Setup
from .tasks import Task, floor

PASSES = ("baseline", "cold", "warm")


@dataclass
class Samples:
    """Holds the figures of one task in one pass. Each list has a value for each run."""

    seconds: list[float] = field(default_factory=list)
    turns: list[float] = field(default_factory=list)
    input_tokens: list[float] = field(default_factory=list)
    output_tokens: list[float] = field(default_factory=list)
    reply_tokens: list[float] = field(default_factory=list)
    execve: list[float] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Runs:
    timed: int
    cold: int
    traced: int


Key = tuple[str, str]  # a task's name, and a pass


def run_tree(
    setups: dict[str, Setup], root: Path, tasks: list[Task], runs: Runs
) -> Iterator[tuple[Key, bool, Session]]:
    """Yields each session, and whether it was traced. Passes alternate, to share any drift."""
    idle = floor(tasks[0].tree)
    # No pass should pay for filling the page cache.
    subprocess.run(["rg", "--quiet", "--hidden", "absent{9}", "."], cwd=root, check=False)
    with ExitStack() as daemons:
        for name in setups.keys() - {"baseline"}:
            daemons.callback(setups[name].stop, root)
        # A client's first start in a home folder does work of its own.
        for name, setup in setups.items():
            setup.run(idle, root, traced=False)
            if name == "cold":
                setup.forget(root)
        for traced, count in ((False, runs.timed), (True, runs.traced)):
            if count and "warm" in setups:
                setups["warm"].warm(root, traced)
            for run in range(count):
                _progress(f"{tasks[0].tree} tree, {'traced' if traced else 'timed'} run {run + 1}")
                for task in [idle, *tasks]:
                    for name, setup in setups.items():
                        if name == "cold" and (task is idle or run >= runs.cold):
                            continue
                        yield (task.name, name), traced, setup.run(task, root, traced)
                        if name == "cold":
                            setup.forget(root)


def _progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def collect_samples(sessions: list[tuple[Key, bool, Session]], counter: Path) -> dict[Key, Samples]:
    texts = [_texts(session) for _, _, session in sessions]
    lengths = tokens.count(counter, (text for kinds in texts for kind in kinds for text in kind))
    samples: dict[Key, Samples] = defaultdict(Samples)
    for (key, traced, session), kinds in zip(sessions, texts, strict=True):
        into = samples[key]
        if traced:
            into.execve.append(len(session.programs))
            into.programs = session.programs
            continue
        into.seconds.append(round(session.seconds, 4))
        if session.conversation:
            sent, said, replied = (sum(lengths[text] for text in kind) for kind in kinds)
            into.turns.append(len(session.conversation.requests))
            into.reply_tokens.append(replied)
        else:
            sent, said = session.outcome.input_tokens, session.outcome.output_tokens
            into.turns.append(session.outcome.turns)
        into.input_tokens.append(sent)
        into.output_tokens.append(said)
    return dict(samples)


def _texts(session: Session) -> list[list[str]]:
    """Returns what the model was sent, what it said, and what the tools replied."""
    talk = session.conversation
    if talk is None:
        return []
    sent = [text for request in talk.requests for text in tokens.request_texts(request)]
    return [sent, talk.outputs, talk.replies]
