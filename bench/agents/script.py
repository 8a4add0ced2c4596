"""What a scripted model may do: call tools, read their replies, and answer."""

from collections.abc import Generator
from dataclasses import dataclass


@dataclass(frozen=True)
class Shell:
    """A command for the client's own shell tool."""

    command: str


@dataclass(frozen=True)
class Mcp:
    """A call of one of mcp-cli's tools."""

    tool: str
    arguments: dict[str, object]


@dataclass(frozen=True)
class Builtin:
    """A call of one of the client's own tools."""

    tool: str
    arguments: dict[str, object]


Call = Shell | Mcp | Builtin

# A script yields each turn's calls, is sent their replies, and returns the answer.
Script = Generator[list[Call], list[str], str]


def mcp(tool: str, **arguments: object) -> Mcp:
    return Mcp(tool, arguments)


def ask(call: Call) -> Generator[list[Call], list[str], str]:
    """Spends one turn on one call."""
    [reply] = yield [call]
    return reply
