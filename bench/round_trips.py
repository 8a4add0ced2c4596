"""Edits real notebooks and data files through the bridge, and checks them with other parsers.

    python3 bench/round_trips.py FOLDER_OF_PROGRAMS FOLDER... [--edits N] [--files N]

It works on copies, and needs Python 3.11, PyYAML and nbformat. doc/benchmarks.md has the method.
"""

import argparse
import copy
import json
import os
import random
import re
import subprocess
import tempfile
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
import yaml

FORMATS = {".json": "JSON", ".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".ipynb": "notebook"}
SOURCE = "say(\"é\", '\\n')\t# 😀\n\nend"
Steps = tuple[str | int, ...]


class Refused(Exception):
    pass


class Bridge:
    def __init__(self, programs: Path, root: Path, home: Path) -> None:
        self.programs, self.root = programs, root
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "MCP_CLI_HOME": str(home / "state"),
        }
        self.process = subprocess.Popen(
            [programs / "mcp-cli-bridge"],
            cwd=root,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        client = {"name": "bench", "version": "0"}
        self.request(
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client},
        )

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        while "result" not in (reply := json.loads(self.process.stdout.readline())):
            assert "error" not in reply, reply
        return reply["result"]

    def tool(self, name: str, **arguments: Any) -> str:
        result = self.request("tools/call", {"name": name, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise Refused(text)
        return text

    def text_of(self, target: str) -> str | None:
        """Returns what an agent would paste from a read, or None if the budget cut it."""
        reply = self.tool("read", targets=[target], max=9900)
        if re.search(
            r"^\[(cut after|bytes \d)|^==> .* folded;|^==> \d+ more|of base64; read",
            reply,
            re.MULTILINE,
        ):
            return None
        parts = re.split(r"^(==> .*|-- #cell\d+.*)\n?", reply, flags=re.MULTILINE)[1:]
        is_own = [not re.search(r" comment$|#cell\d+\.output", head) for head in parts[::2]]
        return "".join(body for body, keep in zip(parts[1::2], is_own, strict=True) if keep)

    def close(self) -> None:
        self.process.communicate()
        subprocess.run(
            [self.programs / "mcp-cli", "stop"],
            cwd=self.root,
            env=self.env,
            capture_output=True,
            check=False,
        )


def unique(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    if not all(isinstance(key, str) for key, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated, or is a collection")
    return dict(pairs)


def load_yaml(text: str) -> Any:
    """Keeps scalars as text and aliases as names, so that each value lies in one place."""
    events = iter(yaml.parse(text, Loader=yaml.CSafeLoader))

    def value(event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return f"*{event.anchor}"
        if isinstance(event, yaml.ScalarEvent):
            return event.value
        items = []
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            items.append(value(inner))
        return (
            items
            if isinstance(event, yaml.SequenceStartEvent)
            else unique(list(zip(items[::2], items[1::2], strict=True)))
        )

    documents = [
        it for event in events if isinstance(event, yaml.NodeEvent) and (it := value(event)) != ""
    ]
    return documents[0] if len(documents) == 1 else Documents(documents)


class Documents(list[Any]):
    pass


def load(kind: str, data: bytes) -> Any:
    text = data.decode("utf-8-sig")
    if kind == "YAML":
        return load_yaml(text)
    return tomllib.loads(text) if kind == "TOML" else json.loads(text, object_pairs_hook=unique)


def same(kind: str, a: Any, b: Any) -> bool:
    """Order counts, except in TOML, where a table without keys may also come and go."""

    def pruned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: it for key in sorted(value) if (it := pruned(value[key])) not in ({}, [])}
        return [pruned(it) for it in value] if isinstance(value, list) else value

    if kind == "YAML":
        a, b = (
            it[0] if isinstance(it, Documents) and len(it) == 1 else it or None for it in (a, b)
        )
    return repr(pruned(a)) == repr(pruned(b)) if kind == "TOML" else repr(a) == repr(b)


def paths(value: Any, above: Steps = ()) -> Iterator[Steps]:
    entries = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else []
    )
    for step, inner in entries:
        yield (*above, step)
        yield from paths(inner, (*above, step))


def spell(steps: Steps) -> str:
    def step(it: str | int) -> str:
        return (
            f"[{it}]"
            if isinstance(it, int)
            else "." + (it if re.fullmatch(r"[\w@/:-]+", it) else json.dumps(it))
        )

    return "".join(map(step, steps)).removeprefix(".")


def holder(value: Any, steps: Steps) -> Any:
    for step in steps[:-1]:
        value = value[step]
    return value


class Trial:
    """One file, which is put back as it was after each check."""

    def __init__(
        self, bridge: Bridge, kind: str, source: Path, counts: Counter[tuple[str, str, str]]
    ) -> None:
        self.bridge, self.kind, self.source, self.counts = bridge, kind, source, counts
        self.name = "file" + source.suffix
        self.file, self.original = bridge.root / self.name, source.read_bytes()
        self.value = load(kind, self.original)
        self.file.write_bytes(self.original)

    def note(self, check: str, result: str, detail: str) -> bool:
        self.counts[self.kind, check, result] += 1
        if result != "right":
            print(f"{result}: {check}: {self.source}: {detail[:300]}")
        return result == "right"

    def edit(self, check: str, part: str, expected: Any, **item: Any) -> bool:
        """Expects the file's own bytes if `expected` is None."""
        try:
            self.bridge.tool("edit", path=f"{self.name}#{part}", **item)
        except Refused as refusal:
            return self.note(check, "refused", f"#{part}: {refusal}")
        try:
            is_right = self.is_as_expected(self.file.read_bytes(), expected)
        except (ValueError, yaml.YAMLError, nbformat.ValidationError):
            is_right = False
        return self.note(check, "right" if is_right else "differs", f"#{part}")

    def is_as_expected(self, data: bytes, expected: Any) -> bool:
        if expected is None:
            return data == self.original
        value = load(self.kind, data)
        if self.kind == "notebook":
            validate(value)
            for cell, wanted in zip(value["cells"], expected["cells"], strict=True):
                cell["source"], wanted["source"] = (
                    "".join(cell.get("source", "")),
                    "".join(wanted.get("source", "")),
                )
                if "id" in wanted and wanted["id"] is None:
                    wanted["id"] = cell["id"]
        return same(self.kind, value, expected)

    def read(self, part: str) -> str | None:
        self.file.write_bytes(self.original)
        return self.bridge.text_of(f"{self.name}#{part}")

    def write_back(self, part: str) -> str | None:
        try:
            text = self.read(part)
        except Refused as refusal:
            self.note("write back", "refused", f"#{part}: {refusal}")
            return None
        if text is None:
            self.counts[self.kind, "write back", "over a reply"] += 1
        else:
            self.edit("write back", part, None, new=text)
        return text

    def key(self, steps: Steps, side: str) -> None:
        part, last = spell(steps), steps[-1]
        if (text := self.write_back(part)) is None:
            return
        # In TOML, a table or a dotted key has no value of its own to replace, nor a plain sibling.
        is_plain = self.kind != "TOML" or (
            re.match(rf"\s*[\"']?{re.escape(last)}[\"']?\s*=", text)
            if isinstance(last, str)
            else "[[" not in text
        )
        if is_plain:
            expected = copy.deepcopy(self.value)
            holder(expected, steps)[last] = "changed"
            if self.edit("replace", part, expected, new='"changed"'):
                self.bridge.text_of(f"{self.name}#{part}")
                self.edit("put the old text back", part, None, new=text)
            self.read(part)
            expected = copy.deepcopy(self.value)
            siblings = holder(expected, steps)
            if isinstance(last, int):
                added: str | int = last + (side == "after")
                siblings.insert(added, "new")
                new = '"new"'
            else:
                items, added = list(siblings.items()), "added_key"
                items.insert(list(siblings).index(last) + (side == "after"), (added, "new"))
                siblings.clear()
                siblings.update(items)
                new = 'added_key = "new"' if self.kind == "TOML" else '"added_key": "new"'
            if self.edit("insert", part, expected, insert=side, new=new):
                self.bridge.text_of(f"{self.name}#{spell((*steps[:-1], added))}")
                self.edit("delete it again", spell((*steps[:-1], added)), None, delete=True)
        self.read(part)
        expected = copy.deepcopy(self.value)
        del holder(expected, steps)[last]
        self.edit("delete", part, expected, delete=True)

    def cell(self, index: int, side: str) -> None:
        part = f"cell{index + 1}"
        if self.write_back(part) is None:
            return
        expected = copy.deepcopy(self.value)
        source = "".join(expected["cells"][index].get("source", ""))
        expected["cells"][index]["source"] = (
            SOURCE.replace("\n", "\r\n") if "\r\n" in source else SOURCE
        )
        if self.edit("replace", part, expected, new=SOURCE):
            self.edit("put the old text back", part, None, new=source)
        self.read(part)
        expected, at = copy.deepcopy(self.value), index + (side == "after")
        cell: dict[str, Any] = {
            "cell_type": "code",
            "execution_count": None,
            "id": None,
            "metadata": {},
            "outputs": [],
            "source": SOURCE,
        }
        if index % 2:
            cell = {"cell_type": "markdown", "id": None, "metadata": {}, "source": SOURCE}
        if expected["nbformat_minor"] < 5:
            del cell["id"]
        expected["cells"].insert(at, cell)
        if self.edit(
            "insert", part, expected, insert=side, new="# %% [markdown]\n" * (index % 2) + SOURCE
        ):
            self.edit("delete it again", f"cell{at + 1}", None, delete=True)
        self.read(part)
        expected = copy.deepcopy(self.value)
        del expected["cells"][index]
        self.edit("delete", part, expected, delete=True)


def validate(notebook: Any) -> None:
    """A warning fails too, since nbformat only warns of a missing or repeated id."""
    with warnings.catch_warnings(action="error"):
        try:
            nbformat.validate(copy.deepcopy(notebook))
        except Warning as warning:
            raise ValueError(warning) from warning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--files", type=int, default=25, help="of each format, from each folder")
    parser.add_argument(
        "--edits", type=int, default=4, help="keys or cells of each file that are changed"
    )
    parser.add_argument(
        "--reads", type=int, default=40, help="keys of each file that are only written back"
    )
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, counts = random.Random(arguments.seed), Counter[tuple[str, str, str]]()
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "project"), Path(scratch, "home")
        root.mkdir()
        home.mkdir()
        bridge = Bridge(arguments.programs.resolve(), root, home)
        try:
            for folder in arguments.folders:
                files = sorted(
                    it for it in folder.rglob("*") if it.suffix in FORMATS and it.is_file()
                )
                chance.shuffle(files)
                taken = Counter[str]()
                for file in files:
                    kind = FORMATS[file.suffix]
                    if taken[kind] < arguments.files:
                        taken[kind] += try_file(bridge, kind, file, counts, chance, arguments)
        finally:
            bridge.close()
    for (kind, check, result), count in sorted(counts.items()):
        print(f"{kind:9} {check:22} {result:13} {count}")


def try_file(
    bridge: Bridge,
    kind: str,
    file: Path,
    counts: Counter[tuple[str, str, str]],
    chance: random.Random,
    arguments: argparse.Namespace,
) -> bool:
    try:
        trial = Trial(bridge, kind, file, counts)
        if kind == "notebook":
            validate(trial.value)
        places = (
            [(it,) for it in range(len(trial.value["cells"]))]
            if kind == "notebook"
            else list(paths(trial.value))
        )
    except (ValueError, KeyError, RecursionError, yaml.YAMLError, nbformat.ValidationError):
        counts[kind, "files", "left out"] += 1
        return False
    counts[kind, "files", "tried"] += 1
    chance.shuffle(places)
    for number, steps in enumerate(places[: arguments.edits + arguments.reads]):
        side = chance.choice(["before", "after"])
        if number >= arguments.edits:
            trial.write_back(f"cell{int(steps[0]) + 1}" if kind == "notebook" else spell(steps))
        elif kind == "notebook":
            trial.cell(int(steps[0]), side)
        else:
            trial.key(steps, side)
    return True


if __name__ == "__main__":
    main()
