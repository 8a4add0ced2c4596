"""Takes facts from tools' replies, as a model would."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    path: str
    text: str
    within: str  # the enclosing symbol, unqualified


def find(pattern: str, reply: str) -> re.Match[str]:
    found = re.search(pattern, reply, re.MULTILINE)
    if found is None:
        raise LookupError(f"the reply has nothing like {pattern!r}")
    return found


def listed(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))


def _name_in(header: str) -> str:
    found = re.search(r"(\w+)\(", header)
    return found[1] if found else ""


def shell_hits(reply: str) -> list[Hit]:
    """Parses the output of `git grep -p` or `rg`, without line numbers."""
    hits, within = [], ""
    for path, mark, text in re.findall(r"^([\w./-]+\.\w+)([=:])(.*)", reply, re.MULTILINE):
        if mark == "=" or re.match(r"\w.*\(|\s*(async )?def ", text):
            within = _name_in(text)
        if mark == ":":
            hits.append(Hit(path, text, within))
    return hits


def mcp_hits(reply: str) -> list[Hit]:
    """Parses a reply of the `grep` tool."""
    hits, path, within = [], "", ""
    for line in reply.splitlines():
        if symbol := re.match(r"#(\S+)", line):
            within = symbol[1].rsplit(".", 1)[-1]
        elif hit := re.match(r"\d+: ?(.*)", line):
            hits.append(Hit(path, hit[1], within))
        elif re.fullmatch(r"[\w./-]+", line):
            path, within = line, ""
    return hits


def callers(name: str, hits: list[Hit]) -> list[str]:
    calls = (hit for hit in hits if not re.match(r"\s*(\*|#|extern )", hit.text))
    found = (hit.within for hit in calls if re.search(rf"\b{name}\(", hit.text))
    return [within for within in dict.fromkeys(found) if within not in {"", name}]


def changed_functions(diff: str) -> list[str]:
    """Parses the hunk headers of a diff."""
    headers = re.findall(r"^@@.*?@@ (.*)", diff, re.MULTILINE)
    labelled = re.findall(r"#(?:\w+\.)*(\w+)", " ".join(headers))
    return labelled or [_name_in(header) for header in headers]
