"""Codex's calls act where it is, and within its sandbox mode."""

import json

import pytest
from agents.clients import Codex
from agents.script import mcp

CONFIG = "~/.codex/config.toml"
EDIT = mcp("edit", edits=[{"path": "a.txt", "old": "\n", "new": " changed\n"}])

# This is what `install --prefer-mcp` of 0.1.0 added, but for most of `env_vars`.
FIRST_RELEASE = """mcp_tool_list_changed = true
shell_tool = false

[mcp_servers.mcp-cli]
command = {bridge}
args = []
env_vars = ["MCP_CLI_HOME", "XDG_CONFIG_HOME"]
omit_tools_from = ["deferred", "code_mode"]
default_tools_approval_mode = "approve"
""" + "".join(
    f'tools.{tool}.approval_mode = "approve"\n' for tool in "read grep git code edit run".split()
)


class ReadOnlyCodex(Codex):
    def arguments(self, prompt: str, baseline: bool) -> list[str]:
        return ["exec", "--json", "--sandbox", "read-only", prompt]


@pytest.fixture(params=["new install", "0.1.0"])
def registered(request, machine_with):
    def make(client):
        machine = machine_with(client)
        if request.param == "new install":
            machine.install("--prefer-mcp")
        else:
            added = FIRST_RELEASE.format(bridge=json.dumps(str(machine.bridge)))
            before = "include_permissions_instructions = false\n"
            machine.write(CONFIG, before + machine.read(CONFIG) + added)
        return machine

    return make


def test_paths_start_at_its_folder(registered):
    machine = registered(Codex())
    machine.replies(EDIT, mcp("run", cmd="touch made"), folder="web")
    assert (machine.read("a.txt"), machine.read("web/a.txt")) == ("root\n", "web changed\n")
    assert machine.path("web/made").exists()


def test_a_read_only_turn_writes_nothing(registered):
    machine = registered(ReadOnlyCodex())
    refusal, output = machine.replies(EDIT, mcp("run", cmd="touch made; cat a.txt"))
    assert "error:" in refusal and "read-only" in refusal
    assert "root" in output
    assert machine.read("a.txt") == "root\n" and not machine.path("made").exists()


def test_only_mcp_leaves_ours_and_apply_patch_with_the_proxy_and_no_warning(machine_with):
    machine = machine_with(Codex())
    machine.install("--only-mcp")
    # With the network closed, commands would get the sandbox's own proxy settings.
    machine.write("~/.mcp-cli/config.toml", "[sandbox]\nnetwork = true\n")
    machine.environment["no_proxy"] = "127.0.0.1,passed.invalid"
    [output] = machine.replies(mcp("run", cmd="echo $no_proxy"))
    assert "passed.invalid" in output
    assert "unstable" not in machine.printed
    offered = machine.last_offered()
    assert {"apply_patch", "edit", "run"} <= offered
    assert not {"exec_command", "write_stdin", "view_image"} & offered

    machine.mcp_cli("uninstall", "--target", "codex")
    assert {"exec_command", "view_image"} <= machine.offered()
