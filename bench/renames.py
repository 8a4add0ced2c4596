"""Renames symbols that are drawn with a seed, and runs each project's own checker after each.

Each project must be a clean git worktree with its dependencies installed. Every rename is undone.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXTENSIONS = {".rs", ".ts", ".tsx", ".py"}
NO_NAMES = {"impl", "test", "heading"}
# The language itself gives these names their meaning.
FIXED_NAMES = re.compile(r"__\w+__|constructor|main")
TYPES = {"class", "interface", "struct", "type"}
FIELD = re.compile(r"\s+(?:(?:pub\S*|public|private|protected|readonly|declare) )*(\w+)\??: ")
PROBLEM = re.compile("error|warning")
# Cargo words its totals by the order in which the targets finish.
TOTALS = re.compile(r"generated \d+ warning")


@dataclass
class Project:
    root: Path
    checker: str
    program: Path
    state: str

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.root,
            env={**os.environ, "MCP_CLI_HOME": self.state},
            capture_output=True,
            text=True,
            check=False,
        )

    def cli(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(str(self.program), *arguments)

    def is_clean(self) -> bool:
        return not self.run("git", "status", "--porcelain").stdout

    def complaints(self, old: str = "", new: str = "") -> Counter[str]:
        """Returns the checker's errors and warnings, without their numbers, under the old name."""
        result = self.run("sh", "-c", self.checker)
        lines = (result.stdout + result.stderr).replace(new, old).splitlines()
        problems = [it for it in lines if PROBLEM.search(it) and not TOTALS.search(it)]
        found = [re.sub(r"\d+", "", it) for it in problems]
        return Counter([*found, f"exit {result.returncode}"])

    def symbols(self, fields: bool) -> list[tuple[str, str]]:
        """Returns the target and the name of each symbol, or field, whose name occurs again."""
        paths = self.run("git", "ls-files", "-z").stdout.split("\0")
        texts = {it: (self.root / it).read_text() for it in paths if Path(it).suffix in EXTENSIONS}
        words = Counter(word for text in texts.values() for word in re.findall(r"\w+", text))
        found = []
        for path, text in texts.items():
            outline = json.loads(
                self.cli("call", "code.outline", json.dumps({"path": path})).stdout
            )
            lines = text.split("\n")
            if fields:
                for line, name in declared_fields(outline["symbols"], lines):
                    found += [(f"{path}:{line}:{name}", name)] * (words[name] > 1)
                continue
            for symbol in outline["symbols"]:
                name = symbol["name"]
                if symbol["kind"] in NO_NAMES or words[name] < 2 or FIXED_NAMES.fullmatch(name):
                    continue
                numbers = range(symbol["start_line"], symbol["end_line"] + 1)
                has_name = re.compile(rf"(?!\s*[@#]\W?\w+\().*\b{name}\b").match
                line = next(it for it in [*numbers, 0] if not it or has_name(lines[it - 1]))
                found.append((f"{path}:{line}:{name}", name))
        return found


def declared_fields(symbols: list[dict[str, Any]], lines: list[str]) -> Iterator[tuple[int, str]]:
    """Finds `name: ` on each line that lies in a type, and in none of its methods."""
    kinds = {}
    for symbol in symbols:
        for line in range(symbol["start_line"], symbol["end_line"] + 1):
            kinds[line] = symbol["kind"]
    for line, kind in kinds.items():
        if kind in TYPES and (field := FIELD.match(lines[line - 1])):
            yield line, field[1]


def new_name(name: str) -> str:
    """Keeps the name's style, so that no lint objects to it."""
    if name.isupper():
        return name + "_RENAMED"
    return name + ("_renamed" if name.islower() else "Renamed")


def measure(project: Project, count: int, seed: int, fields: bool) -> Counter[str]:
    totals: Counter[str] = Counter()
    symbols, before = project.symbols(fields), project.complaints()
    random.Random(seed).shuffle(symbols)
    # Many symbols of one name may all lead to the same rename.
    first_targets: dict[str, str] = {}
    for target, name in symbols:
        first_targets.setdefault(name, target)
    for old, target in first_targets.items():
        if totals["made"] == count:
            break
        new = new_name(old)
        started = time.monotonic()
        reply = project.cli("edit", target, "--rename", new)
        seconds = time.monotonic() - started
        if reply.returncode != 0:
            totals["refused"] += 1
            print(f"refused {target}: {reply.stderr.splitlines()[0]}", file=sys.stderr)
            continue
        places = re.search(r"^renamed .* in (\d+) places? \((by )?", reply.stdout, re.MULTILINE)
        assert places, reply.stdout
        added = project.complaints(old, new) - before
        totals.update(made=1, clean=int(not added), places=int(places[1]))
        totals.update(
            by_server=int(bool(places[2])),
            warned=int(bool(added) and "may mean it" in reply.stdout),
        )
        print(
            f"{'BROKE' if added else 'clean'} {target}: {places[1]} places, {seconds:.1f} s",
            file=sys.stderr,
        )
        if added:
            print(reply.stdout, *added, sep="\n", file=sys.stderr)
        project.cli("edit", "--undo").check_returncode()
        assert project.is_clean(), f"undoing the rename of {target} left changes"
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--project",
        nargs=2,
        action="append",
        required=True,
        metavar=("PATH", "CHECKER"),
    )
    parser.add_argument(
        "--programs", type=Path, default=Path(__file__).parent / "../target/release"
    )
    parser.add_argument("--count", type=int, default=7, help="renames in each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fields", action="store_true", help="draw fields instead of symbols")
    parser.add_argument("--by-name", action="store_true", help="use no language server")
    arguments = parser.parse_args()
    print("| Project | Renames | By a server | Places | Nothing new | Warned | Refused |")
    print("| --- " * 7 + "|")
    for path, checker in arguments.project:
        with tempfile.TemporaryDirectory() as state:
            project = Project(
                Path(path).resolve(),
                checker,
                arguments.programs.resolve() / "mcp-cli",
                state,
            )
            if not project.is_clean():
                sys.exit(f"{path} has uncommitted changes; give a clean copy")
            try:
                if not arguments.by_name:
                    project.cli("trust", "--yes").check_returncode()
                totals = measure(project, arguments.count, arguments.seed, arguments.fields)
            finally:
                project.cli("stop")
        cells = [totals[it] for it in ("made", "by_server", "places", "clean", "warned", "refused")]
        print(f"| {project.root.name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
