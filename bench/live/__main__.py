"""Lets any model work on checked tasks with a shell, with mcp-cli or with both, and counts."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from . import catalog, report, server, turns
from .bridge import PROGRAMS
from .errors import TrialError
from .log import CLIENT_PROMPT_TOKENS, read_attempts
from .replay import replay
from .trial import ARMS, Plan
from .verify import verify


def _path(text: str) -> Path:
    return Path(text).resolve()


def _need(program: Path) -> Path:
    if not os.access(program, os.X_OK):
        raise TrialError(f"{program} is missing. README.md says how to build it.")
    return program


def _programs(options: argparse.Namespace) -> Path:
    for name in PROGRAMS:
        _need(options.programs / name)
    return Path(options.programs)


def _start(options: argparse.Namespace) -> None:
    tasks = catalog.select(options.task_files, options.tasks)
    counter = _need(options.counter or options.programs / "count_tokens")
    server.start(Plan(options.run, options.arm, tasks, options.clones, _programs(options), counter))
    print(turns.brief(options.run / "turn", len(tasks)), end="")


def _stop(options: argparse.Namespace) -> None:
    for run in options.runs:
        server.stop(run)


def _report(options: argparse.Namespace) -> None:
    attempts = [attempt for _, attempt in read_attempts(options.runs)]
    print(report.report(attempts, options.client_prompt), end="")


def _transcript(options: argparse.Namespace) -> None:
    for run, attempt in read_attempts(options.runs):
        if not options.tasks or attempt.task in options.tasks:
            print(f"[{run.name}] {report.transcript(attempt, options.lines)}")


def _replay(options: argparse.Namespace) -> None:
    attempts = [attempt for _, attempt in read_attempts(options.runs)]
    tasks = catalog.select(options.task_files, [attempt.task for attempt in attempts])
    print(replay(attempts, {t.name: t for t in tasks}, options.clones, _programs(options)))


def _verify(options: argparse.Namespace) -> None:
    programs, failures = _programs(options), 0
    for task in catalog.select(options.task_files, options.tasks):
        try:
            print(f"{task.name}: {verify(task, options.clones, programs)}", flush=True)
        except TrialError as error:
            print(f"{task.name}: FAILED: {error}", flush=True)
            failures += 1
    if failures:
        raise TrialError(f"{failures} task(s) failed.")


def _parser() -> argparse.ArgumentParser:
    places, tasks, runs = (argparse.ArgumentParser(add_help=False) for _ in range(3))
    add = places.add_argument
    add("--programs", type=_path, required=True, help="a folder with mcp-cli's three programs")
    add("--clones", type=_path, required=True, help="a folder with the projects and projects.toml")
    add("--task-files", type=_path, default=catalog.TASKS, help="another folder of tasks")
    tasks.add_argument("--tasks", nargs="+", required=True, help="tasks, groups or splits")
    runs.add_argument("runs", nargs="+", type=_path, metavar="RUN")

    parser = argparse.ArgumentParser(prog="bench/live/run", description=__doc__)
    subcommands = parser.add_subparsers(required=True)
    commands = {}
    for name, action, parents, summary in (
        ("start", _start, [places, tasks], "prepare a run, and print the brief for a model"),
        ("stop", _stop, [runs], "end runs early"),
        ("report", _report, [runs], "compare the arms"),
        ("transcript", _transcript, [runs], "print the calls and replies"),
        ("replay", _replay, [runs, places], "time the logged calls on a build"),
        ("verify", _verify, [places, tasks], "check the tasks themselves"),
    ):
        commands[name] = subcommands.add_parser(name, parents=parents, help=summary)
        commands[name].set_defaults(action=action)
    add = commands["start"].add_argument
    add("run", type=_path, metavar="RUN", help="a new folder for the run")
    add("--arm", choices=ARMS, required=True)
    add("--counter", type=_path, help="the program count_tokens (default: beside the others)")
    add = commands["report"].add_argument
    add("--client-prompt", type=int, default=CLIENT_PROMPT_TOKENS, metavar="TOKENS")
    add = commands["transcript"].add_argument
    add("--tasks", nargs="+", help="only these tasks")
    add("--lines", type=int, default=8, help="lines of each reply, or 0 for all (default: 8)")
    return parser


if __name__ == "__main__":
    arguments = _parser().parse_args()
    try:
        arguments.action(arguments)
    except (TrialError, OSError, subprocess.CalledProcessError) as failure:
        sys.exit(str(failure))
