"""What is recorded of one task in one run, and how its input tokens are counted."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agents import tokens
from agents.clients import Json

from .errors import TrialError

# Claude Code 2.1.358 sends this much on each turn, besides Bash, Read, Edit and Write.
CLIENT_PROMPT_TOKENS = 9200

MCP_PREFIX = "mcp__mcp-cli__"


@dataclass(frozen=True)
class Reply:
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Call:
    tool: str
    input: Json
    reply: str
    failed: bool
    seconds: float

    @property
    def is_mcp(self) -> bool:
        return self.tool.startswith(MCP_PREFIX)


@dataclass
class Attempt:
    """One task in one run. `solved` is None until it has ended."""

    task: str
    kind: str
    arm: str
    root: str
    definitions: list[Json]
    instructions: str
    prompt: str
    turns: list[list[Call]] = field(default_factory=list)
    answer: str = ""
    solved: bool | None = None
    check: str = ""
    diff: str = ""
    # This has the size of each request, without the client's prompt. The last gets the answer.
    request_tokens: list[int] = field(default_factory=list)

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn]

    def input_tokens(self, client_prompt: int = CLIENT_PROMPT_TOKENS) -> int:
        return sum(client_prompt + size for size in self.request_tokens)

    def count_tokens(self, counter: Path) -> None:
        """Each request repeats the one before it, and adds a turn's calls and replies."""
        first = {"tools": self.definitions, "system": self.instructions, "messages": self.prompt}
        additions = [tokens.request_texts(first)] + [
            [text for call in turn for text in (call.tool, json.dumps(call.input), call.reply)]
            for turn in self.turns
        ]
        counts = tokens.count(counter, (text for texts in additions for text in texts))
        self.request_tokens, total = [], 0
        for texts in additions:
            total += sum(counts[text] for text in texts)
            self.request_tokens.append(total)

    def save(self, file: Path) -> None:
        file.with_suffix(".new").write_text(json.dumps(asdict(self), indent=1) + "\n")
        file.with_suffix(".new").replace(file)


def read_attempts(runs: list[Path]) -> list[tuple[Path, Attempt]]:
    """Returns the attempts of those runs in order, each with its run."""
    attempts = []
    for run in runs:
        if not (run / "log").is_dir():
            raise TrialError(f"{run} is not the folder of a run")
        for file in sorted(run.glob("log/*.json")):
            fields = json.loads(file.read_text())
            fields["turns"] = [[Call(**call) for call in turn] for turn in fields["turns"]]
            attempts.append((run, Attempt(**fields)))
    return attempts
