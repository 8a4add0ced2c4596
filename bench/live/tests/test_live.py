"""A scripted model takes the real driver through a small project."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from agents.trees import git

from .. import catalog, report, turn, turns
from ..log import CLIENT_PROMPT_TOKENS, Attempt, read_attempts

LIVE = Path(__file__).resolve().parents[1]
TARGET = LIVE.parents[1] / os.environ.get("CARGO_TARGET_DIR", "target")
PROGRAMS = Path(os.environ.get("MCP_CLI_TEST_PROGRAMS", TARGET / "debug"))

BROKEN = 'def greet(name):\n    return "Bye, " + name\n'
OLD, NEW = '    return "Bye, " + name', '    # Say "hello".\n    return "Hello, " + name'


class Bench:
    def __init__(self, folder):
        self.folder = folder
        clone = folder / "clones/greeter"
        clone.mkdir(parents=True)
        git(clone, "init", "-q")
        test = "from greeter import greet\nassert greet('A') == 'Hello, A'\n"
        self.commits = []
        for files in (
            {"greeter.py": BROKEN},
            {"greeter.py": BROKEN.replace(OLD, NEW), "t.py": test},
        ):
            for name, text in files.items():
                (clone / name).write_text(text)
            git(clone, "add", "-A")
            git(clone, "commit", "-qm", "Work")
            self.commits.append(git(clone, "rev-parse", "HEAD").strip())
        (folder / "clones/projects.toml").write_text(f'[greeter]\ntest = "{sys.executable} -B"\n')
        (folder / "tasks").mkdir()
        common = f'project = "greeter"\ncommit = "{self.commits[0]}"\n'
        (folder / "tasks/small.toml").write_text(
            f'[change]\n{common}prompt = "Be kind."\nfix = "{self.commits[1]}"\ntests = ["t.py"]\n'
            f'[question]\n{common}prompt = "Who says bye?"\nexpect = ["greet"]\nreference = "greet"'
        )
        self.places = ["--programs", PROGRAMS, "--clones", "clones", "--task-files", "tasks"]

    def drive(self, *arguments):
        return subprocess.check_output([LIVE / "run", *arguments], cwd=self.folder, text=True)

    def start(self, arm):
        self.run = self.folder / arm
        brief = self.drive("start", self.run, "--arm", arm, "--tasks", "small", *self.places)
        assert f"{self.run}/turn show" in brief
        return self.send("", "show")

    def send(self, text, *arguments):
        return subprocess.check_output([self.run / "turn", *arguments], input=text, text=True)

    def call(self, tool, **arguments):
        return self.send(json.dumps([{"tool": tool, "input": arguments}]))

    def answer(self, text):
        return self.send(json.dumps([{"answer": text}]))

    def attempts(self):
        return [attempt for _, attempt in read_attempts([self.run])]


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    for program in tmp_path.glob("*/turn"):
        bench.drive("stop", program.parent)


def processes_in(root):
    """Returns the command lines that name the folder."""
    lines = subprocess.check_output(["ps", "-Aww", "-o", "args="], text=True).splitlines()
    return [line for line in lines if root in line]


def test_the_shell_arm(bench):
    shown = bench.start("shell")
    assert '"Bash"' in shown and "mcp" not in shown and "Be kind." in shown
    assert "Exit code" in bench.call("Bash", command=f"git cat-file -t {bench.commits[1]}")
    assert "Nothing was run" in bench.send("[{")
    assert "No such tool" in bench.call("read", paths=["greeter.py"])
    assert "not been read" in bench.call("Write", file_path="greeter.py", content="")
    assert "2 matches" in bench.call(
        "Edit", file_path="greeter.py", old_string="name", new_string=""
    )
    edit = {"file_path": "greeter.py", "old_string": "@old", "new_string": "@new"}
    calls = [
        {"tool": "Edit", "input": edit},
        {"tool": "Read", "input": {"file_path": "greeter.py"}},
    ]
    assert '2\t    # Say "hello".' in bench.send(
        f"{json.dumps(calls)}\n@@@ old\n{OLD}\n@@@ new\n{NEW}\n"
    )
    assert "Who says bye?" in bench.answer("Fixed.")
    assert "Bye" in bench.call("Bash", command="cat greeter.py")
    assert "All tasks are done" in bench.answer("Nobody does.")

    change, question = bench.attempts()
    assert (change.solved, question.solved) == (True, False)
    assert (len(change.request_tokens), len(question.request_tokens)) == (6, 2)
    assert change.request_tokens == sorted(set(change.request_tokens))
    assert question.request_tokens[0] < change.request_tokens[1]
    assert question.input_tokens() == 2 * CLIENT_PROMPT_TOKENS + sum(question.request_tokens)
    assert "The answer lacks /greet/" in bench.drive("transcript", bench.run)


def test_long_output_is_cut_as_the_client_does_and_paged_for_free(bench):
    bench.start("shell")
    assert "Full output saved to" in bench.call("Bash", command="seq 20000 | tee numbers")
    assert "characters truncated" in bench.call("Bash", command="seq 20000; false")
    assert "Timed out" in bench.call("Bash", command="sleep 60", timeout=1)
    bench.call("Bash", command="mkdir below && cd below")
    assert "Page 1 of 2" in bench.call("Read", file_path="../numbers", limit=4000)
    assert bench.send("", "show", "2").endswith("4000\t4000\n")
    bench.answer("I changed nothing.")
    change = bench.attempts()[0]
    assert (change.solved, len(change.turns)) == (False, 5)


def test_the_mcp_arm_keeps_its_session_and_leaves_no_daemon(bench):
    shown = bench.start("mcp")
    assert "mcp__mcp-cli__grep" in shown and '"Bash"' not in shown
    assert "No such tool" in bench.call("Bash", command="true")
    bench.call("edit", edits=[{"path": "greeter.py", "old": OLD, "new": "    pass"}])
    bench.call("edit", undo=True)
    assert "Bye" in bench.call("mcp__mcp-cli__grep", pattern="return")
    bench.call("edit", edits=[{"path": "greeter.py", "old": OLD, "new": NEW}])
    assert "exit 0" in bench.call("run", cmd="true")
    assert processes_in(bench.attempts()[0].root)
    bench.answer("Fixed.")
    bench.call("grep", pattern="Bye")
    bench.drive("stop", bench.run)

    change, question = bench.attempts()
    assert (change.solved, question.solved) == (True, None)
    for attempt in (change, question):
        assert not processes_in(attempt.root) and not Path(attempt.root).exists()
    replayed = bench.drive("replay", bench.run, *bench.places)
    assert "| all | 5 |" in replayed and "Not counted: 1 calls" in replayed


def test_both_arms_at_once(bench):
    bench.start("both")
    bench.call("Bash", command="echo 'x = 1' > added.py")
    assert "added.py" in bench.call("grep", pattern="x = 1")
    bench.answer("No.")
    assert "1 of 2 calls (50%)" in bench.drive("report", bench.run)


def test_verify(bench):
    assert "in the sandbox" in bench.drive("verify", "--tasks", "small", *bench.places)
    file = bench.folder / "tasks/small.toml"
    file.write_text(file.read_text().replace(*bench.commits))
    with pytest.raises(subprocess.CalledProcessError) as failure:
        bench.drive("verify", "--tasks", "change", *bench.places)
    assert "pass without the fix" in failure.value.output


def test_the_report_compares_only_common_tasks():
    def attempt(task, arm, *sizes):
        return Attempt(task, "question", arm, "", [], "", "", solved=True, request_tokens=[*sizes])

    attempts = [attempt("a", "shell", 40, 40), attempt("b", "mcp", 999)]
    attempts += [attempt("a", "mcp", 40), attempt("a", "mcp", 60)]
    row = "| question | mcp | 1 | 2/2 | 1.0 | 60 (50 to 70) | -40% (-50% to -30%) |"
    assert row in report.report(attempts, prompt=10)


@pytest.mark.parametrize(
    "text", ["", "[]", '[{"answer": "a"}, {"answer": "b"}]', '[{"answer": "@a"}]\n@@@ b\ntext']
)
def test_a_malformed_turn(text):
    with pytest.raises(turns.MalformedTurn):
        turns.parse(text)


def test_pages_lose_nothing_and_split_no_character():
    text = "a" + "€" * turn.PAGE_BYTES + "\nend"
    pages = turn.pages(text.encode())
    assert "".join(page.decode() for page in pages) == text
    assert max(map(len, pages)) <= turn.PAGE_BYTES


def test_the_tasks():
    tasks = catalog.load(catalog.TASKS)
    assert set(Counter((task.group or task.split, task.project) for task in tasks).values()) == {1}
    for task in tasks:
        if task.kind == "question":
            assert not task.missing(task.reference) and task.missing(task.prompt), task.name
