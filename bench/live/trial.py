"""Takes one model through a run's tasks."""

import json
import time
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from agents.clients import Json

from . import catalog, shell, turns
from .bridge import Bridge, open_bridge
from .checkout import Checkout, fresh_checkout
from .log import MCP_PREFIX, Attempt, Call, Reply

ARMS = ("shell", "mcp", "both")
MAX_TURNS = 60

# A dialogue yields what the model is shown, is sent the model's turn, and returns its last words.
Dialogue = Generator[str, str, str]


@dataclass(frozen=True)
class Plan:
    """What `start` was asked for."""

    run: Path
    arm: str
    tasks: list[catalog.Task]
    clones: Path
    programs: Path
    counter: Path


@dataclass(frozen=True)
class Tools:
    """The tools of one arm, for one task."""

    own: shell.ShellTools | None
    bridge: Bridge | None

    @property
    def definitions(self) -> list[Json]:
        own = shell.DEFINITIONS if self.own else []
        return own + (self.bridge.definitions if self.bridge else [])

    def call(self, tool: str, arguments: Json) -> Call:
        names = {definition["name"] for definition in self.definitions}
        if MCP_PREFIX + tool in names:
            tool = MCP_PREFIX + tool
        provider = self.bridge if tool.startswith(MCP_PREFIX) else self.own
        start = time.perf_counter()
        if provider and tool in names:
            reply = provider.call(tool, arguments)
        else:
            reply = Reply(f"No such tool: {tool}", failed=True)
        seconds = time.perf_counter() - start
        text = shell.cut_error(reply.text) if reply.failed else reply.text
        return Call(tool, arguments, text, reply.failed, seconds)


def _prompt(task: catalog.Task, checkout: Checkout) -> str:
    setting = f"The working directory is {checkout.root}, a git repository. There is no network."
    hint = checkout.project.hint if task.fix else ""
    return f"{setting} {hint}".rstrip() + f"\n\n{task.prompt.strip()}"


def _introduction(attempt: Attempt) -> str:
    lines = [json.dumps(definition, ensure_ascii=False) for definition in attempt.definitions]
    if attempt.instructions:
        lines.append(f"Instructions from the server mcp-cli:\n{attempt.instructions}")
    return "# Your tools, for every task\n\n" + "\n\n".join(lines) + "\n\n"


def _replies(calls: list[Call]) -> str:
    return "\n".join(
        f"=== {number}. {call.tool}{' (error)' if call.failed else ''}\n{call.reply}"
        for number, call in enumerate(calls, 1)
    )


def _converse(
    attempt: Attempt, tools: Tools, shown: str, file: Path
) -> Generator[str, str, turns.Answer | None]:
    """Returns None if the model runs out of turns."""
    while len(attempt.turns) < MAX_TURNS:
        attempt.save(file)
        try:
            turn = turns.parse((yield shown))
        except turns.MalformedTurn as error:
            shown = f"Nothing was run, because {error}. Send the turn again."
            continue
        if isinstance(turn, turns.Answer):
            return turn
        attempt.turns.append([tools.call(tool, arguments) for tool, arguments in turn])
        shown = _replies(attempt.turns[-1])
    return None


def _check(task: catalog.Task, checkout: Checkout, attempt: Attempt) -> tuple[bool, str]:
    if not task.fix:
        missing = task.missing(attempt.answer)
        return not missing, "\n".join(f"The answer lacks /{pattern}/" for pattern in missing)
    attempt.diff = checkout.diff()
    passed, output = checkout.run_hidden_tests(task)
    return passed, shell.cut_error(output)


def _attempt(plan: Plan, number: int, task: catalog.Task, preface: str) -> Dialogue:
    file = plan.run / "log" / f"{number:02}-{task.name}.json"
    with fresh_checkout(task, plan.clones) as checkout:
        with ExitStack() as session:
            bridge = None
            if plan.arm != "shell":
                bridge = session.enter_context(open_bridge(plan.programs, checkout))
            tools = Tools(shell.ShellTools(checkout) if plan.arm != "mcp" else None, bridge)
            attempt = Attempt(
                task=task.name,
                kind=task.kind,
                arm=plan.arm,
                root=str(checkout.root),
                definitions=tools.definitions,
                instructions=bridge.instructions if bridge else "",
                prompt=_prompt(task, checkout),
            )
            heading = f"# Task {number} of {len(plan.tasks)}\n\n{attempt.prompt}"
            opening = (_introduction(attempt) if number == 1 else preface) + heading
            answer = yield from _converse(attempt, tools, opening, file)
        if answer:
            attempt.answer = answer.text
            attempt.solved, attempt.check = _check(task, checkout, attempt)
        else:
            attempt.solved, attempt.check = False, f"There was no answer in {MAX_TURNS} turns."
        attempt.count_tokens(plan.counter)
        attempt.save(file)
    # The model is not told whether it was right.
    return "That task has ended.\n\n" if answer else "That task ran out of turns.\n\n"


def dialogue(plan: Plan) -> Dialogue:
    """Closing the dialogue ends the current task's daemon, and removes its checkout."""
    preface = ""
    for number, task in enumerate(plan.tasks, 1):
        preface = yield from _attempt(plan, number, task, preface)
    return f"{preface}All tasks are done."
