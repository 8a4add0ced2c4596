"""`install` gives opencode and Gemini CLI our tools, and lifts none of the user's denials."""

import pytest
from agents.script import mcp
from other_clients import Gemini, Opencode

OPENCODE = "~/.config/opencode/opencode.json"
READERS = {"read", "grep", "find", "git", "code"}


def ours(offered: set[str]) -> set[str]:
    names = {name.partition("mcp-cli_")[2] for name in offered}
    return names & (READERS | {"edit", "run"})


def test_opencode_keeps_a_denial_of_everything(machine_with):
    machine = machine_with(Opencode())
    machine.write(OPENCODE, {"permission": {"*": "deny", "mcp-cli_read": "allow"}})
    machine.install()
    assert ours(machine.offered()) == {"read"}


def test_opencode_keeps_a_denial_of_one_tool_and_its_plan_agent_cannot_edit(machine_with):
    machine = machine_with(Opencode())
    machine.write(OPENCODE, {"permission": {"mcp-cli_run": "deny"}})
    machine.install("--only-mcp", "--scope", "project")
    machine.replies(mcp("edit", edits=[{"path": "a.txt", "old": "root", "new": "changed"}]))
    offered = machine.last_offered()
    assert ours(offered) == READERS | {"edit"} and machine.read("a.txt") == "changed\n"
    assert "read" in offered and not {"bash", "edit", "write", "grep", "glob"} & offered
    assert ours(machine.offered("--agent", "plan")) == READERS


def test_headless_gemini_reads_unless_the_user_denies_it(machine_with):
    machine = machine_with(Gemini())
    machine.install()
    denial = '[[rule]]\ntoolName = "mcp_mcp-cli_git"\ndecision = "deny"\npriority = 1\n'
    machine.write("~/.gemini/policies/mine.toml", denial)
    [text] = machine.replies(mcp("read", targets=["a.txt"]))
    assert "root" in text and ours(machine.last_offered()) == READERS - {"git"}
    assert "deprecated" not in machine.printed and "Policy file" not in machine.printed


@pytest.mark.parametrize("scope", ["user", "project"])
def test_only_mcp_turns_off_geminis_own_tools(machine_with, scope):
    machine = machine_with(Gemini())
    machine.install("--only-mcp", "--scope", scope)
    offered = machine.offered("--yolo")
    assert ours(offered) == READERS | {"edit", "run"} and {"read_file", "write_file"} <= offered
    assert not {"run_shell_command", "replace", "grep_search", "glob", "list_directory"} & offered
    assert "Policy file" not in machine.printed
