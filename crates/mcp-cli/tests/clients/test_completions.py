"""Tab completes subcommands, flags, values and paths in real shells."""

import os
import pty
import re
import subprocess

import pytest
from conftest import PROGRAMS

# Each case is what is typed before Tab, and the line afterwards.
CASES = [
    ("insta", "install"),
    ("install --pref", "install --prefer-mcp"),
    ("install --target clau", "install --target claude-code"),
    ("install --dry-run --scope p", "install --dry-run --scope project"),
    ("--root . install --dr", "--root . install --dry-run"),
    ("git bla", "git blame"),
    ("completions fi", "completions fish"),
    ("tool ne", "tool new"),
    ("tool install --he", "tool install --help"),
    ("read some-f", "read some-file.txt"),
]

INTERACTIVE = {
    "bash": (["bash", "--norc", "-i"], "source ./script"),
    "zsh": (
        ["zsh", "-f", "-i"],
        "bindkey -e; mv script _mcp-cli; fpath+=($PWD); autoload compinit; compinit -u -D",
    ),
}


@pytest.fixture
def prepare(tmp_path):
    def write_script(shell):
        script = subprocess.check_output([PROGRAMS / "mcp-cli", "completions", shell])
        (tmp_path / "script").write_bytes(script)
        (tmp_path / "some-file.txt").touch()
        path = f"{PROGRAMS}:{os.environ['PATH']}"
        return {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "PATH": path, "TERM": "xterm"}}

    return write_script


@pytest.mark.parametrize("shell", INTERACTIVE)
def test_at_a_terminal(shell, prepare, tmp_path):
    command, set_up = INTERACTIVE[shell]
    terminal, its_end = pty.openpty()
    streams = {"stdin": its_end, "stdout": its_end, "stderr": its_end}
    process = subprocess.Popen(command, start_new_session=True, **streams, **prepare(shell))
    os.close(its_end)

    def enter(keys):
        """Returns once the shell has run the line, and shows its next prompt."""
        os.write(terminal, f"{keys}; echo ran$((1))\n".encode())
        shown = b""
        while not re.search(rb"ran1.*ready>", shown, re.DOTALL):
            shown += os.read(terminal, 4096)

    try:
        enter(f"PS1='ready>'; {set_up}")
        for typed, _ in CASES:
            # Control-A and Control-E wrap the completed line in a command that records it.
            enter(f"mcp-cli {typed}\t\x01echo \x05 >>lines")
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
    lines = (tmp_path / "lines").read_text().splitlines()
    assert lines == [f"mcp-cli {completed}" for _, completed in CASES]


def test_fish(prepare):
    options = prepare("fish")
    for typed, completed in CASES:
        command = ["fish", "--no-config", "-c", "source script; complete -C $argv[1]"]
        offered = subprocess.check_output([*command, f"mcp-cli {typed}"], text=True, **options)
        assert offered.split()[:1] == completed.split()[-1:], typed
