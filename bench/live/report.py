"""Tables and transcripts of runs."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import mean

from .log import MCP_PREFIX, Attempt
from .trial import ARMS

# This holds one arm's attempts at each task, in the order of the runs.
ByTask = dict[str, list[Attempt]]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def percentiles(seconds: list[float]) -> list[str]:
    """Returns the median, the 90th and 99th percentiles, and the slowest, by nearest rank."""
    ordered = sorted(seconds)
    ranks = (math.ceil(share * len(ordered)) for share in (0.5, 0.9, 0.99, 1))
    return [f"{ordered[rank - 1] * 1000:,.0f}" for rank in ranks]


def _spread(values: Sequence[float], form: str, centre: float | None = None) -> str:
    text = format(mean(values) if centre is None else centre, form)
    if min(values) == max(values):
        return text
    return f"{text} ({min(values):{form}} to {max(values):{form}})"


def _solved(attempts: list[Attempt]) -> str:
    return f"{sum(bool(attempt.solved) for attempt in attempts)}/{len(attempts)}"


def _mean_tokens(attempts: list[Attempt], prompt: int) -> float:
    return mean(attempt.input_tokens(prompt) for attempt in attempts)


def _task_rows(arms: dict[str, ByTask], prompt: int) -> Iterable[list[str]]:
    for task in dict.fromkeys(task for tasks in arms.values() for task in tasks):
        for arm in ARMS:
            if attempts := arms[arm].get(task):
                peer = arms["shell"].get(task) if arm != "shell" else None
                ratio = peer and _mean_tokens(attempts, prompt) / _mean_tokens(peer, prompt)
                yield [
                    *(task, attempts[0].kind, arm, _solved(attempts)),
                    _spread([len(attempt.request_tokens) for attempt in attempts], ".3g"),
                    _spread([attempt.input_tokens(prompt) for attempt in attempts], ",.0f"),
                    f"{ratio - 1:+.0%}" if ratio else "",
                ]


def _arm_row(arm: str, kind: str, arms: dict[str, ByTask], prompt: int) -> list[str] | None:
    """Sums each task's mean. Where the shell ran, only the tasks that it did too are counted."""
    shell = arms["shell"]
    tasks = {
        task: attempts
        for task, attempts in arms[arm].items()
        if kind in ("all", attempts[0].kind) and (task in shell or not shell)
    }
    if not tasks:
        return None
    # The first round has each task's first attempt, and so on.
    rounds = list(zip(*tasks.values(), strict=False))
    totals = [sum(attempt.input_tokens(prompt) for attempt in each) for each in rounds]
    total = sum(_mean_tokens(attempts, prompt) for attempts in tasks.values())
    turns = sum(mean(len(each.request_tokens) for each in attempts) for attempts in tasks.values())
    change = ""
    if shell and arm != "shell":
        peer = sum(_mean_tokens(shell[task], prompt) for task in tasks)
        change = _spread([each / peer - 1 for each in totals], "+.0%", total / peer - 1)
    solved = _solved([attempt for attempts in tasks.values() for attempt in attempts])
    tokens = _spread(totals, ",.0f", total)
    return [kind, arm, str(len(tasks)), solved, f"{turns:.1f}", tokens, change]


def report(attempts: list[Attempt], prompt: int) -> str:
    finished = [attempt for attempt in attempts if attempt.solved is not None]
    arms: dict[str, ByTask] = {arm: {} for arm in ARMS}
    seconds = defaultdict(list)
    for attempt in finished:
        arms[attempt.arm].setdefault(attempt.task, []).append(attempt)
        for call in attempt.calls:
            seconds[attempt.arm, call.tool.removeprefix(MCP_PREFIX)].append(call.seconds)
    measures = ["Solved", "Turns", "Input tokens", "Against the shell"]
    kinds = ("question", "change", "all")
    totals = (_arm_row(arm, kind, arms, prompt) for kind in kinds for arm in ARMS)
    parts = [
        table(["Task", "Kind", "Arm", *measures], _task_rows(arms, prompt)),
        table(["Kind", "Arm", "Tasks", *measures], filter(None, totals)),
        table(
            ["Arm", "Tool", "Calls", "Median, ms", "90%", "99%", "Slowest"],
            ([*key, len(each), *percentiles(each)] for key, each in sorted(seconds.items())),
        ),
        f"Each turn counts {prompt:,} tokens for the client's own prompt.\n",
    ]
    if ours := Counter(call.is_mcp for a in finished if a.arm == "both" for call in a.calls):
        share = f"{ours[True]} of {ours.total()} calls ({ours[True] / ours.total():.0%})"
        parts.append(f"With both at hand, {share} went to mcp-cli.\n")
    if unfinished := [f"{a.task} ({a.arm})" for a in attempts if a.solved is None]:
        parts.append(f"Unfinished, and not counted: {', '.join(unfinished)}.\n")
    return "\n".join(parts)


def _excerpt(text: str, limit: int) -> list[str]:
    lines = text.splitlines()
    if not limit:
        return [f"    {line}" for line in lines]
    more = [f"    … {len(lines) - limit} more lines"] if len(lines) > limit else []
    return [f"    {line[:200]}" for line in lines[:limit]] + more


def transcript(attempt: Attempt, limit: int) -> str:
    """Shows the first `limit` lines of each reply, or all of them if it is 0."""
    state = {True: "solved", False: "NOT SOLVED", None: "unfinished"}[attempt.solved]
    if attempt.request_tokens:
        state += f", {len(attempt.request_tokens)} turns, {attempt.input_tokens():,} input tokens"
    lines = [f"##### {attempt.task}, {attempt.arm}: {state}", attempt.prompt]
    for number, turn in enumerate(attempt.turns, 1):
        sizes = attempt.request_tokens
        added = f", adds {sizes[number] - sizes[number - 1]:,} tokens" if sizes else ""
        lines.append(f"--- turn {number}{added}")
        for call in turn:
            said = json.dumps(call.input, ensure_ascii=False)
            if limit and len(said) > 600:
                said = f"{said[:600]}…"
            note = f"{call.seconds * 1000:.0f} ms{', error' if call.failed else ''}"
            lines.append(f"> {call.tool.removeprefix(MCP_PREFIX)} {said} [{note}]")
            lines += _excerpt(call.reply, limit)
    lines += ["--- answer", *_excerpt(attempt.answer, limit if attempt.solved else 0)]
    if attempt.solved is False:
        lines += ["--- check", *_excerpt(attempt.check, 0)]
    return "\n".join(lines) + "\n"
