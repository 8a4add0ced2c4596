"""Sends logged calls again to a build with a warm daemon, and times them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .bridge import open_bridge
from .catalog import Task
from .checkout import fresh_checkout
from .log import MCP_PREFIX, Attempt, Call
from .report import percentiles, table
from .shell import ShellTools
from .trial import Tools

_FAST_SECONDS = 0.05


def _is_set_aside(call: Call) -> bool:
    """Commands and language servers take as long as the programs behind them."""
    match call.tool.removeprefix(MCP_PREFIX), call.input:
        case ("run" | "Bash", _) | ("code", {"op": "refs" | "def" | "diagnostics"}):
            return True
        case "edit", {"edits": list(edits)}:
            return any(isinstance(edit, dict) and "rename" in edit for edit in edits)
        case tool, arguments:
            return tool == "edit" and "rename" in arguments
    return False


def _resend(
    attempt: Attempt, task: Task, clones: Path, programs: Path
) -> Iterator[tuple[Call, Call]]:
    """Yields each call of mcp-cli as it was logged, and as it went now."""
    with fresh_checkout(task, clones) as checkout, open_bridge(programs, checkout) as bridge:
        bridge.warm()
        tools = Tools(ShellTools(checkout), bridge)
        for call in attempt.calls:
            if not _is_set_aside(call):
                arguments = json.dumps(call.input).replace(attempt.root, str(checkout.root))
                again = tools.call(call.tool, json.loads(arguments))
                if call.is_mcp:
                    yield call, again


def replay(attempts: list[Attempt], tasks: dict[str, Task], clones: Path, programs: Path) -> str:
    ours = [attempt for attempt in attempts if any(call.is_mcp for call in attempt.calls)]
    pairs = [pair for a in ours for pair in _resend(a, tasks[a.task], clones, programs)]
    # A call may have needed what a command made. Its quick failure must not count as speed.
    timed = [now for logged, now in pairs if logged.failed or not now.failed]
    seconds = defaultdict(list)
    for call in timed:
        seconds[call.tool.removeprefix(MCP_PREFIX)].append(call.seconds)
    groups = sorted(seconds.items()) + ([("all", [c.seconds for c in timed])] if timed else [])
    rows = (
        [tool, len(each), f"{sum(s < _FAST_SECONDS for s in each) / len(each):.0%}"]
        + percentiles(each)
        for tool, each in groups
    )
    aside = sum(call.is_mcp for attempt in ours for call in attempt.calls) - len(pairs)
    slow = sorted((c for c in timed if c.seconds >= _FAST_SECONDS), key=lambda c: -c.seconds)
    return "\n".join(
        [
            table(["Tool", "Calls", "Under 50 ms", "Median, ms", "90%", "99%", "Slowest"], rows),
            f"Not counted: {aside} calls of commands and language servers, "
            f"and {len(pairs) - len(timed)} that failed only now.",
            *(
                f"{c.seconds * 1000:.0f} ms: {c.tool} {json.dumps(c.input)[:160]}"
                for c in slow[:20]
            ),
        ]
    )
