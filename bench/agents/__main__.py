"""Measures a real client with its own tools, with a cold mcp-cli and with a warm one."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from . import report
from .clients import CLIENTS, MeasuredClient
from .isolation import keep_to_loopback
from .measure import PASSES, Key, Runs, collect_samples, run_tree
from .model import ScriptedModel
from .session import Session, Setup, TaskError
from .tasks import TASKS, Task
from .trees import git, make_small_tree

CHECKOUT = Path(__file__).resolve().parents[2]


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("client", choices=CLIENTS)
    add("--kernel", type=path, help="a clean git checkout of Linux 6.1; else only the small tree")
    add("--runs", type=int, default=5, help="timed runs of each task (default: 5)")
    add("--cold-runs", type=int, help="fewer for the cold pass, which is the slowest")
    add("--traced-runs", type=int, default=1, help="untimed runs that count execve (default: 1)")
    add("--tasks", nargs="+", choices=[task.name for task in TASKS], metavar="TASK")
    add("--passes", nargs="+", choices=PASSES, default=PASSES)
    add("--programs", type=path, help="a folder with mcp-cli and count_tokens (default: build)")
    add("--out", type=path, help="where results go (default: bench/results/CLIENT-forkexec)")
    add("--live", action="store_true", help="use the real model, on your own API key")
    return parser.parse_args()


def check_needs(options: argparse.Namespace, client: MeasuredClient) -> None:
    needed = [client.program, "git", "rg"]
    if missing := [program for program in needed if not shutil.which(program)]:
        raise SystemExit(f"Install these first: {', '.join(missing)}")
    if options.live and client.key_variable not in os.environ:
        raise SystemExit(f"--live needs your API key in {client.key_variable}")
    if options.kernel and git(options.kernel, "status", "--porcelain"):
        raise SystemExit(f"{options.kernel} has uncommitted changes. Commit or stash them.")


def build() -> Path:
    command = ["cargo", "build", "--release", "--locked", "-p", "mcp-cli", "-p", "mcp-cli-bench"]
    programs = ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon", "count_tokens"]
    command += [f"--bin={program}" for program in programs]
    subprocess.run(command, cwd=CHECKOUT, check=True)
    return CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


def run_all(
    options: argparse.Namespace,
    client: MeasuredClient,
    tasks: list[Task],
    programs: Path,
    work: Path,
) -> tuple[str, list[tuple[Key, bool, Session]]]:
    """Returns the client's version, and the sessions."""
    model = None if options.live else ScriptedModel(client)
    setups = {
        name: Setup(
            work / name, client, model, None if name == "baseline" else programs / "mcp-cli"
        )
        for name in PASSES
        if name in options.passes
    }
    environment = next(iter(setups.values())).environment
    version = subprocess.check_output([client.program, "--version"], env=environment, text=True)
    runs = Runs(options.runs, options.cold_runs or options.runs, options.traced_runs)
    sessions: list[tuple[Key, bool, Session]] = []
    for tree, root in {"small": make_small_tree(work / "small"), "kernel": options.kernel}.items():
        if on_tree := [task for task in tasks if task.tree == tree]:
            sessions += run_tree(setups, root, on_tree, runs)
    return version.strip(), sessions


def main() -> None:
    options = parse_options()
    client = CLIENTS[options.client]
    tasks = [task for task in TASKS if not options.tasks or task.name in options.tasks]
    tasks = [task for task in tasks if options.kernel or task.tree != "kernel"]
    if not tasks:
        raise SystemExit("Those tasks need --kernel.")
    check_needs(options, client)
    programs = options.programs or build()
    if not options.live:
        keep_to_loopback()
    # The folder is not in /tmp, where Codex will not set up its sandbox helper.
    with tempfile.TemporaryDirectory(prefix="mcp-cli-agents-", dir="/var/tmp") as work:
        version, sessions = run_all(options, client, tasks, programs, Path(work))

    samples = collect_samples(sessions, programs / "count_tokens")
    rows = report.summarise(samples, tasks)
    model = "live" if options.live else "scripted"
    title = f"{client.title}, {model} model, {len(tasks)} tasks"
    results = {
        "client": version,
        "model": model,
        "machine": f"{platform.platform()}, {os.cpu_count()} cores",
        "summary": [asdict(row) for row in rows],
        "samples": [{"task": t, "pass": p, **asdict(each)} for (t, p), each in samples.items()],
    }
    transcripts = {key: s.conversation.transcript for key, _, s in sessions if s.conversation}
    files = {
        "results.json": json.dumps(results, indent=1) + "\n",
        "table.md": f"{title}: {version}\n\n{report.table(rows, samples)}",
        "chart.svg": report.chart(title, rows),
        "transcripts.txt": "".join(
            "\n".join([f"##### {task}, {name}", *lines, "\n"])
            for (task, name), lines in transcripts.items()
        ),
    }
    out = options.out or CHECKOUT / "bench/results" / client.folder
    out.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (out / name).write_text(text)
    print(f"{files['table.md']}\nWritten to {out}")


if __name__ == "__main__":
    try:
        main()
    except TaskError as error:
        sys.exit(str(error))
