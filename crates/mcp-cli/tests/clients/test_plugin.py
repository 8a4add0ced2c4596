"""The plugin at the top of the repository, as Claude Code installs it."""

import json
import os
import shutil

import pytest
from agents.clients import ClaudeCode
from agents.script import Builtin, Mcp, mcp
from conftest import CHECKOUT, PROGRAMS

SETTINGS = "~/.claude/settings.json"
SERVER = "mcp__plugin_mcp-cli_mcp-cli"


class WithPlugin(ClaudeCode):
    def encode(self, call):
        if isinstance(call, Mcp):
            return f"{SERVER}__{call.tool}", call.arguments
        return super().encode(call)


@pytest.fixture
def machine(machine_with):
    machine = machine_with(WithPlugin())
    folders = machine.environment["PATH"].split(os.pathsep)
    # The space checks the quoting of the hook's command.
    for name in [".claude-plugin", "plugin"]:
        shutil.copytree(CHECKOUT / name, machine.path("~/the market") / name)
    machine.start("claude", "plugin", "marketplace", "add", str(machine.path("~/the market")))
    machine.start("claude", "plugin", "install", "mcp-cli@mcp-cli")
    # The build folder also has the benchmarks, one of which is named `git`.
    links = machine.path("~/bin")
    links.mkdir()
    for name in ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon"]:
        (links / name).symlink_to(PROGRAMS / name)
    machine.environment["PATH"] = os.pathsep.join([str(links), *folders])
    return machine


def test_both_folders_are_valid_and_have_the_programs_version(machine_with):
    machine = machine_with(ClaudeCode())
    for folder in [CHECKOUT, CHECKOUT / "plugin"]:
        machine.start("claude", "plugin", "validate", "--strict", str(folder))
    manifest = json.loads((CHECKOUT / "plugin/.claude-plugin/plugin.json").read_text())
    assert machine.mcp_cli("--version").split() == ["mcp-cli", manifest["version"]]


def test_it_serves_calls_and_follows_a_subagent_into_its_worktree(machine):
    machine.update(SETTINGS, permissions={"allow": [SERVER], "deny": [f"{SERVER}__git"]})
    task = {"description": "Touch", "prompt": "Make a file.", "isolation": "worktree"}

    def subagent():
        yield [mcp("run", cmd="touch by-subagent")]
        return "Made."

    def parent():
        [hits] = yield [mcp("grep", pattern="web")]
        assert "web/a.txt" in hits
        yield [Builtin("Agent", task | {"run_in_background": False})]
        return "Done."

    machine.play(parent(), subagents={task["prompt"]: subagent()})
    [worktree] = machine.root.glob(".claude/worktrees/*")
    assert list(machine.root.rglob("by-subagent")) == [worktree / "by-subagent"]
    assert f"{SERVER}__read" in machine.last_offered()
    # The rule also binds the command line, in Claude Code's own shell.
    in_its_shell = machine.start("sh", "-c", "CLAUDECODE=1 mcp-cli git status || true")
    assert f"{SERVER}__git" in in_its_shell


def test_doctor_notices_the_plugin_beside_a_registration(machine):
    def about_claude_code():
        lines = machine.start("sh", "-c", "mcp-cli doctor || true").splitlines()
        return "\n".join(line for line in lines if "] Claude Code" in line)

    assert about_claude_code().startswith("[OK] Claude Code — served by the plugin")
    assert "offered twice" in machine.install()
    assert "[WARN] Claude Code — The plugin is on too" in about_claude_code()
    machine.start(*about_claude_code().split("`")[1].split())
    assert "plugin" not in about_claude_code()
