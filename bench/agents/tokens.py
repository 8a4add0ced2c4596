"""Counts the tokens of the requests that a client really sent."""

import json
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from .clients import Json

# In both APIs, what the model reads is under these keys. The rest is ids and settings.
_READ_BY_MODEL = {
    *("instructions", "system", "messages", "input"),
    *("content", "text", "output", "name", "arguments"),
}


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict) and value.get("type") == "tool_use":
        yield from (value["name"], json.dumps(value["input"]))
    elif isinstance(value, dict):
        yield from _texts([item for key, item in value.items() if key in _READ_BY_MODEL])


def request_texts(request: Json) -> list[str]:
    """Returns the tool definitions, the instructions and the whole history."""
    return [*map(_compact, request["tools"]), *_texts(request)]


def count(counter: Path, texts: Iterable[str]) -> dict[str, int]:
    """Returns each text's length in o200k tokens."""
    distinct = list(set(texts))
    counts = subprocess.check_output([counter], input=json.dumps(distinct), text=True)
    return dict(zip(distinct, json.loads(counts), strict=True))
