"""The text that a model sends for one turn, and the brief that explains it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.clients import Json

_BRIEF = """\
You are a coding agent with {count} task(s) to do, one after another, each in its own project. \
You work through one program, which gives you your tools and carries out your calls. Use your \
terminal only to run that program, exactly as shown here, with no pipe or other command around it. \
Do not read, search, list, change or run anything in any other way, not even the program or its \
folder, and do not use the web. Give the terminal a timeout of ten minutes, if it takes one.

Begin with this, which shows your tools and the first task:

{turn} show

Take a turn by sending a JSON array of one or more calls. Calls in one array are parallel tool \
calls: you get all their replies together. Send one turn at a time, and read its replies before \
the next.

{turn} <<'TURN'
[{{"tool": "NAME", "input": {{"parameter": "value"}}}}, {{"tool": "NAME", "input": {{}}}}]
TURN

To avoid JSON escapes, write any string as "@label", and put its text after the array, below a \
line "@@@ label". The text is taken verbatim up to the next such line or the end, without its last \
line break.

{turn} <<'TURN'
[{{"tool": "NAME", "input": {{"first": "@a", "second": "@b"}}}}]
@@@ a
any "text", with \\ and
several lines
@@@ b
more text
TURN

When a task is done, send your final message to the user as a turn of its own. That ends the task \
and shows the next one.

{turn} <<'TURN'
[{{"answer": "@a"}}]
@@@ a
Your answer, or what you changed.
TURN

A long reply comes in pages, and says how to see the next; read them all before your next turn. \
If your terminal loses a reply, `{turn} show` prints it again. Work as you normally would for a \
user, and go on until the program says that all tasks are done. Then reply only "done".
"""

_LABEL = re.compile(r"^@@@ (\w+)[ \t]*(?:\n|\Z)", re.M)


class MalformedTurn(Exception):
    """A real client makes this mistake impossible, so it costs nothing."""


@dataclass(frozen=True)
class Answer:
    text: str


def brief(turn: Path, count: int) -> str:
    """The brief is the same for every arm."""
    return _BRIEF.format(turn=turn, count=count)


def _substitute(value: Any, texts: dict[str, str], used: set[str]) -> Any:
    if isinstance(value, str) and value in texts:
        used.add(value)
        return texts[value]
    if isinstance(value, list):
        return [_substitute(item, texts, used) for item in value]
    if isinstance(value, dict):
        return {key: _substitute(item, texts, used) for key, item in value.items()}
    return value


def parse(text: str) -> Answer | list[tuple[str, Json]]:
    """Returns the final answer, or each call's tool and input."""
    head, *rest = _LABEL.split(text)
    labels, bodies = rest[::2], rest[1::2]
    texts = {f"@{a}": body.removesuffix("\n") for a, body in zip(labels, bodies, strict=True)}
    if len(texts) < len(labels):
        raise MalformedTurn("two texts have the same label")
    used: set[str] = set()
    try:
        items = _substitute(json.loads(head, strict=False), texts, used)
    except json.JSONDecodeError as error:
        raise MalformedTurn(f"the array is not valid JSON: {error}") from error
    if unused := sorted(texts.keys() - used):
        raise MalformedTurn(f'no string in the array is exactly "{unused[0]}"')
    items = items if isinstance(items, list) else [items]
    calls = []
    for item in items:
        match item:
            case {"answer": str(answer)} if len(items) == 1:
                return Answer(answer)
            case {"tool": str(tool), "input": dict(arguments)} if len(item) == 2:
                calls.append((tool, arguments))
            case _:
                raise MalformedTurn(
                    'each item must be {"tool": NAME, "input": {...}}, or a lone {"answer": TEXT}'
                )
    if not calls:
        raise MalformedTurn("the array is empty")
    return calls
