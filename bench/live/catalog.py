"""Loads the tasks, and checks answers to questions."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from .errors import TrialError

TASKS = Path(__file__).with_name("tasks")


@dataclass(frozen=True)
class Task:
    """A question or a change. README.md describes the fields."""

    name: str
    split: str
    project: str
    commit: str
    prompt: str
    group: str = ""
    expect: list[str] = field(default_factory=list)
    reference: str = ""
    fix: str = ""
    tests: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return "change" if self.fix else "question"

    def missing(self, answer: str) -> list[str]:
        """Returns the patterns that the answer should match, but does not."""
        plain = answer.replace("`", "").replace("**", "")
        return [each for each in self.expect if not re.search(each, plain, re.I | re.S)]


def load(folder: Path) -> list[Task]:
    """Each file of the folder is a split."""
    tasks = []
    for file in sorted(folder.glob("*.toml")):
        try:
            tables = tomllib.loads(file.read_text())
            tasks += [Task(name, file.stem, **table) for name, table in tables.items()]
        except (tomllib.TOMLDecodeError, TypeError) as error:
            raise TrialError(f"{file} is not a file of tasks: {error}") from error
    if unchecked := [task.name for task in tasks if not (task.tests if task.fix else task.expect)]:
        raise TrialError(f"Give these tasks `expect`, or `fix` and `tests`: {', '.join(unchecked)}")
    return tasks


def select(folder: Path, names: list[str]) -> list[Task]:
    """A name is that of a task, a group or a split."""
    tasks = load(folder)
    chosen: dict[str, Task] = {}
    for name in names:
        found = {task.name: task for task in tasks if name in (task.name, task.group, task.split)}
        if not found:
            sets = sorted({each for task in tasks for each in (task.split, task.group) if each})
            raise TrialError(f"{folder} has no task {name!r}. Its sets are: {', '.join(sets)}")
        chosen |= found
    return list(chosen.values())
