"""The harness's own measures and checks. None of these needs a client."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from .. import report, tokens, tracer
from ..measure import Samples
from ..script import Script, Shell
from ..tasks import TASKS, Task
from ..trees import edited, make_small_tree

SMALL = [task for task in TASKS if task.tree == "small"]


def play(script: Script, root: Path) -> str:
    """Runs a shell script's commands as a client would."""
    try:
        calls = next(script)
        while True:
            replies = []
            for call in calls:
                assert isinstance(call, Shell)
                command = ["bash", "-c", f"exec 2>&1 </dev/null; {call.command}"]
                replies.append(subprocess.run(command, cwd=root, stdout=subprocess.PIPE).stdout)
            calls = script.send([reply.decode() for reply in replies])
    except StopIteration as end:
        return str(end.value)


@pytest.mark.parametrize("task", SMALL, ids=lambda task: task.name)
def test_a_check_fails_until_the_task_is_solved(task: Task, tmp_path: Path) -> None:
    root = make_small_tree(tmp_path)
    with edited(root, task.edits):
        assert task.check(task.prompt, root) is not None
        assert task.check(play(task.with_shell(), root), root) is None


@pytest.mark.skipif(sys.platform != "linux", reason="strace is only for Linux")
def test_the_tracer_counts_what_strace_counts(tmp_path: Path) -> None:
    from_a_thread = (
        "import subprocess, threading;"
        "threading.Thread(target=subprocess.run, args=[['true']]).start()"
    )
    script = f'ls | cat; /no/such; "{sys.executable}" -c "{from_a_thread}"; exit 3'
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    strace = ["strace", "-f", "-c", "-U", "calls,errors,name", "-e", "trace=execve", "-o", theirs]
    for wrapper in ([sys.executable, "-I", tracer.__file__, ours], strace):
        assert subprocess.run([*map(str, wrapper), "/bin/sh", "-c", script]).returncode == 3
    calls, errors, _ = theirs.read_text().splitlines()[-1].split()
    assert len(ours.read_text().splitlines()) == int(calls) - int(errors) == 5


def test_tokens_cover_definitions_and_history_but_not_ids() -> None:
    call = {"type": "tool_use", "id": "x", "name": "Bash", "input": {"command": "ls"}}
    result = {"type": "tool_result", "tool_use_id": "x", "content": "a.txt"}
    request = {
        "model": "m",
        "tools": [{"name": "Bash"}],
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [{"role": "assistant", "content": [call]}, {"content": [result]}],
    }
    expected = ['{"name":"Bash"}', "Be brief.", "Bash", '{"command": "ls"}', "a.txt"]
    assert tokens.request_texts(request) == expected


def test_the_report_sums_each_run_and_charges_a_cold_start() -> None:
    samples = {("floor-small", "baseline"): Samples(execve=[40])}
    samples["floor-small", "warm"] = Samples(execve=[41])
    for task in SMALL[:2]:
        samples[task.name, "baseline"] = Samples(seconds=[1, 2, 6], execve=[50])
        samples[task.name, "cold"] = Samples(seconds=[1], execve=[42])
    rows = report.summarise(samples, SMALL[:2])
    table = report.table(rows, samples)
    assert "| 4.00 s (2.00 to 12.00) | 2.00 s -50% |" in table
    assert "| execve above the floor | 20 | 2 -90% |" in table
    assert "2.00 s (-50%)" in ElementTree.fromstring(report.chart("a < b", rows)).itertext()
