"""What a task is, and the checks that tasks share."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..script import Script
from ..trees import Edit

# A check takes the answer and the tree, and says what is wrong, if anything.
Check = Callable[[str, Path], str | None]


@dataclass(frozen=True)
class Task:
    name: str
    tree: str
    prompt: str
    check: Check
    with_shell: Callable[[], Script]
    with_mcp: Callable[[], Script]
    edits: tuple[Edit, ...] = ()  # made before the agent starts
    writes: bool = False


def names(expected: Iterable[str], wrong: Iterable[str] = ()) -> Check:
    """The answer must have every `expected` word, and no `wrong` one."""

    def check(answer: str, _root: Path) -> str | None:
        words = set(re.findall(r"\w+", answer))
        missing, extra = sorted(set(expected) - words), sorted(set(wrong) & words)
        return f"missing {missing}, wrong {extra}" if missing or extra else None

    return check


def floor(tree: str) -> Task:
    """A session without a tool call: what the client costs by itself."""

    def script() -> Script:
        yield from ()
        return "ready"

    prompt = "Use no tool. Reply with the word: ready"
    return Task(f"floor-{tree}", tree, prompt, names(["ready"]), script, script)
