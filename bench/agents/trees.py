"""The two source trees that the tasks run on."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_PACKAGES = ("asyncio", "email", "http", "json", "logging", "tomllib", "urllib", "xml")

HEADER_COMMIT = "Accept the long header lists that some proxies send"

_TESTS = """\
import unittest
from datetime import date, timedelta

from lib import tomllib


def value(text):
    return tomllib.loads(f"key = {text}")["key"]


class Values(unittest.TestCase):
    def test_hexadecimal(self):
        self.assertEqual(value("0xff"), 255)

    def test_date(self):
        self.assertEqual(value("1979-05-27"), date(1979, 5, 27))

    def test_offset(self):
        self.assertEqual(value("1979-05-27T00:32:00-07:00").utcoffset(), timedelta(hours=-7))

    def test_inline_table(self):
        self.assertEqual(value("{ a = [1, 2] }"), {"a": [1, 2]})
"""


@dataclass(frozen=True)
class Edit:
    """Replaces the first `old` in a file."""

    path: str
    old: str
    new: str

    def apply(self, root: Path) -> None:
        text = (root / self.path).read_text()
        if self.old not in text:
            raise SystemExit(f"{root / self.path} lacks {self.old!r}: is this the right version?")
        (root / self.path).write_text(text.replace(self.old, self.new, 1))


def git(root: Path, *arguments: str) -> str:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment[f"GIT_{role}_NAME"] = "bench"
        environment[f"GIT_{role}_EMAIL"] = "bench@example.invalid"
        environment[f"GIT_{role}_DATE"] = "2025-01-01T00:00:00Z"
    return subprocess.check_output(["git", *arguments], cwd=root, env=environment, text=True)


def make_small_tree(root: Path) -> Path:
    """Makes a repository from part of Python's own library, which needs no download."""

    def commit(subject: str) -> None:
        git(root, "add", "-A")
        git(root, "commit", "-q", "-m", subject)

    (root / "tests").mkdir(parents=True)
    git(root, "init", "-q", "-b", "main")
    (root / ".gitignore").write_text("__pycache__\n")
    # This lets `git grep -p` and `git diff` name methods, which helps the baseline.
    (root / ".gitattributes").write_text("*.py diff=python\n")
    for package in _PACKAGES:
        source = Path(sysconfig.get_path("stdlib"), package)
        shutil.copytree(
            source, root / "lib" / package, ignore=shutil.ignore_patterns("__pycache__")
        )
        commit(f"Import {package}")
    Edit("lib/http/client.py", "_MAXHEADERS = 100", "_MAXHEADERS = 250").apply(root)
    commit(HEADER_COMMIT)
    Edit("lib/http/client.py", "_MAXLINE = 65536", "_MAXLINE = 131072").apply(root)
    commit("Allow longer lines")
    (root / "tests/__init__.py").touch()
    (root / "tests/test_toml.py").write_text(_TESTS)
    commit("Test TOML values")
    return root


@contextmanager
def edited(root: Path, edits: tuple[Edit, ...]) -> Iterator[None]:
    """Applies `edits`, and afterwards puts those files back as they were."""
    before = {root / edit.path: (root / edit.path).read_bytes() for edit in edits}
    try:
        for edit in edits:
            edit.apply(root)
        yield
    finally:
        for path, content in before.items():
            path.write_bytes(content)
