"""Claude Code's calls act where it is, under the rules that its user set."""

import pytest
from agents.clients import ClaudeCode
from agents.script import Builtin, ask, mcp

SETTINGS = "~/.claude/settings.json"


@pytest.fixture(params=["new install", "0.1.0"])
def machine(request, machine_with):
    """Has `install --prefer-mcp` run by this version, or the files that 0.1.0 wrote for it."""
    machine = machine_with(ClaudeCode())
    if request.param == "new install":
        machine.install("--prefer-mcp")
        return machine
    entry = {"type": "stdio", "command": str(machine.bridge), "args": [], "alwaysLoad": True}
    machine.write("~/.claude.json", {"mcpServers": {"mcp-cli": entry}})
    allow = [f"mcp__mcp-cli__{tool}" for tool in "read grep git code edit run *".split()]
    machine.write(SETTINGS, {"permissions": {"allow": allow, "deny": ["Grep", "Glob"]}})
    return machine


def edit(path, old, new):
    return mcp("edit", edits=[{"path": path, "old": old, "new": new}])


def test_calls_follow_it_into_a_worktree_and_back(machine):
    machine.replies(
        mcp("run", cmd="touch before"),
        Builtin("EnterWorktree", {"name": "w"}),
        edit("a.txt", "root", "inside"),
        mcp("run", cmd="touch during"),
        Builtin("ExitWorktree", {"action": "keep"}),
        mcp("run", cmd="touch after"),
    )
    assert machine.read("a.txt") == "root\n"
    assert machine.read(".claude/worktrees/w/a.txt") == "inside\n"
    for name, folder in [("before", ""), ("during", ".claude/worktrees/w"), ("after", "")]:
        assert list(machine.root.rglob(name)) == [machine.path(folder) / name]


def test_paths_start_at_its_folder(machine):
    above, _, _ = machine.replies(
        mcp("read", targets=["../a.txt"]),
        edit("a.txt", "web", "changed"),
        mcp("run", cmd="touch made"),
        folder="web",
    )
    assert above.startswith("==> ../a.txt:1-1\nroot")
    assert (machine.read("a.txt"), machine.read("web/a.txt")) == ("root\n", "changed\n")
    assert machine.path("web/made").exists()


def test_its_users_rules_bind_our_tools_from_the_next_call(machine):
    machine.write("private/notes", "needle-4711\n")

    def script():
        assert "4711" in (yield from ask(mcp("read", targets=["private/notes"])))
        permissions = machine.json(SETTINGS)["permissions"]
        permissions["deny"] += ["Read(private/**)", "Bash(touch:*)"]
        machine.update(SETTINGS, permissions=permissions)
        machine.write(".claude/settings.local.json", {"permissions": {"deny": ["Edit(/a.txt)"]}})

        assert "Read(private/**)" in (yield from ask(mcp("read", targets=["private/notes"])))
        assert "4711" not in (yield from ask(mcp("grep", pattern="needle")))
        assert "Edit(/a.txt)" in (yield from ask(edit("a.txt", "root", "changed")))
        assert "root" in (yield from ask(mcp("read", targets=["a.txt"])))
        assert "Bash(touch:*)" in (yield from ask(mcp("run", cmd="true && touch made")))
        return "Done."

    machine.play(script())
    assert machine.read("a.txt") == "root\n" and not machine.path("made").exists()
    # The rules in the user's own file bind no other caller of the same daemon.
    assert "4711" in machine.mcp_cli("read", "private/notes")


def test_an_isolated_subagent_acts_in_its_own_worktree(machine_with):
    machine = machine_with(ClaudeCode())
    machine.install("--prefer-mcp")
    task = {"description": "Edit", "prompt": "Edit a.txt.", "isolation": "worktree"}

    def subagent():
        yield [edit("a.txt", "root", "isolated")]
        yield [mcp("run", cmd="touch by-subagent")]
        return "Edited."

    def parent():
        yield [Builtin("Agent", task | {"run_in_background": False})]
        yield [mcp("run", cmd="touch by-parent")]
        return "Done."

    machine.play(parent(), subagents={task["prompt"]: subagent()})
    [worktree] = machine.root.glob(".claude/worktrees/*")
    assert (machine.read("a.txt"), (worktree / "a.txt").read_text()) == ("root\n", "isolated\n")
    assert list(machine.root.rglob("by-subagent")) == [worktree / "by-subagent"]
    assert list(machine.root.rglob("by-parent")) == [machine.path("by-parent")]


def test_the_hook_approves_nothing(machine_with):
    machine = machine_with(ClaudeCode())
    machine.install()
    text, refusal = machine.replies(mcp("read", targets=["a.txt"]), mcp("run", cmd="touch made"))
    assert "root" in text and "permission" in refusal
    assert not machine.path("made").exists()


def test_only_mcp_turns_off_its_own_tools_and_not_ours(machine_with):
    machine = machine_with(ClaudeCode())
    machine.install("--only-mcp")
    machine.replies(
        edit("a.txt", "root", "changed"),
        mcp("run", cmd="touch made"),
        Builtin("Write", {"file_path": str(machine.path("written")), "content": "text"}),
        flags=("--allowedTools", "Write"),
    )
    offered = machine.last_offered()
    assert {"Read", "Write"} <= offered and not {"Bash", "Edit", "Grep", "Glob"} & offered
    assert machine.read("a.txt") == "changed\n"
    assert machine.path("made").exists() and machine.path("written").exists()

    machine.mcp_cli("uninstall", "--target", "claude-code")
    offered = machine.offered()
    assert {"Bash", "Edit"} <= offered and "mcp__mcp-cli__read" not in offered
