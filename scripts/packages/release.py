"""What every package is made of: the programs, their manuals and their platform."""

from __future__ import annotations

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .executable import Platform, platform_of

# `mcp-cli` is another project's on PyPI, npm and crates.io.
PACKAGE = "mcp-cli-sidecar"
SUMMARY = "Hot daemon that reads, searches, edits and runs for coding agents"
LICENSE = "MIT"
PROGRAMS = ("mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon")
CHECKOUT = Path(__file__).resolve().parents[2]

COMPLETIONS = {
    "bash": "share/bash-completion/completions/mcp-cli",
    "zsh": "share/zsh/site-functions/_mcp-cli",
    "fish": "share/fish/vendor_completions.d/mcp-cli.fish",
}

# Maps each path in a package to the file's content.
Files = dict[str, bytes]


class Failure(Exception):
    """Its message names the cause and the remedy."""


@dataclass(frozen=True)
class Release:
    version: str
    platform: Platform
    programs: Files
    # The man pages and completions, by their paths under a prefix.
    share: Files
    repository: str | None
    compression_level: int

    @classmethod
    def read(cls, folder: Path, repository: str | None, compression_level: int) -> Release:
        for name in PROGRAMS:
            if not os.access(folder / name, os.X_OK):
                raise Failure(f"{folder} has no {name}; build it, or leave out --programs")
        programs = {name: (folder / name).read_bytes() for name in PROGRAMS}
        try:
            platform = platform_of(list(programs.values()))
        except ValueError as error:
            raise Failure(f"cannot pack the programs in {folder}: {error}") from error

        versions = {name: _run(folder / name, "--version").decode().split()[1] for name in PROGRAMS}
        version = versions["mcp-cli"]
        for name, its_version in versions.items():
            if its_version != version:
                raise Failure(f"{name} is {its_version}, but mcp-cli is {version}; build all three")
        share = _manuals(folder / "mcp-cli")
        return cls(version, platform, programs, share, repository, compression_level)


def from_checkout(*names: str) -> Files:
    return {name: (CHECKOUT / name).read_bytes() for name in names}


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _manuals(cli: Path) -> Files:
    files = {path: _run(cli, "completions", shell) for shell, path in COMPLETIONS.items()}
    with tempfile.TemporaryDirectory() as folder:
        _run(cli, "manpages", folder)
        pages = {page.name: page.read_bytes() for page in Path(folder).iterdir()}
    return files | under("share/man/man1", pages)


def _run(program: Path, *arguments: str) -> bytes:
    process = subprocess.run([str(program), *arguments], stdout=subprocess.PIPE)
    if process.returncode:
        raise Failure(f"`{program} {' '.join(arguments)}` failed; pack programs that run here")
    return process.stdout
