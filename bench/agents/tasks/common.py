"""Tasks that are the same on either tree."""

from ..script import Mcp, Script, Shell, ask, mcp
from ..trees import Edit
from .reading import callers, changed_functions, find, listed, mcp_hits, shell_hits
from .task import Check, Task, names


def shell_search(pattern: str, language: str) -> Shell:
    """rg is the faster to find files, and only `git grep` names the enclosing function."""
    return Shell(f"git grep -pP '{pattern}' -- $(rg -l -t{language} '{pattern}')")


def mcp_search(pattern: str, language: str) -> Mcp:
    return mcp("grep", pattern=pattern, glob={"c": "*.[ch]", "py": "*.py"}[language])


def call_of(name: str) -> str:
    return rf"\b{name}\("


def find_callers(tree: str, language: str, name: str, check: Check) -> Task:
    def with_shell() -> Script:
        reply = yield from ask(shell_search(call_of(name), language))
        return listed(callers(name, shell_hits(reply)))

    def with_mcp() -> Script:
        reply = yield from ask(mcp_search(call_of(name), language))
        return listed(callers(name, mcp_hits(reply)))

    prompt = f"List the functions that call {name}, and nothing else."
    return Task(f"{tree}-callers", tree, prompt, check, with_shell, with_mcp)


def review_diff(tree: str, edits: dict[str, Edit], removed_check: str) -> Task:
    """`edits` maps the name of each function to its change."""

    def answer(diff: str) -> str:
        condition = find(r"^-\s*if (.*)", diff)[1]
        return f"Changed: {listed(changed_functions(diff))}. No longer checked: {condition}"

    def with_shell() -> Script:
        return answer((yield from ask(Shell("git status --short && git diff HEAD"))))

    def with_mcp() -> Script:
        return answer((yield from ask(mcp("git", op="diff"))))

    prompt = (
        "Review all uncommitted work, new files too. "
        "Name each changed function, and quote the check that was removed."
    )
    check = names([*edits, removed_check])
    return Task(f"{tree}-review", tree, prompt, check, with_shell, with_mcp, tuple(edits.values()))
