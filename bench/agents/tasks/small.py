"""Tasks on the small tree. Their checks read the tree, whose text varies with Python's version."""

import ast
import difflib
import re
import subprocess
import sys
from pathlib import Path

from ..script import Script, Shell, ask, mcp
from ..trees import HEADER_COMMIT, Edit, git
from .common import find_callers, review_diff
from .reading import find, listed, mcp_hits, shell_hits
from .task import Task, names

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def _functions(path: Path) -> list[_Function]:
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, _Function)]


def _called_by(function: _Function) -> set[str]:
    calls = (node.func for node in ast.walk(function) if isinstance(node, ast.Call))
    return {ast.unparse(call).rsplit(".", 1)[-1] for call in calls}


def _helpers_in(source: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?<![\w.])(_[a-z]\w+)\(", source)))


def _raisers_in(source: str) -> str:
    functions = re.split(r"^def ", source, flags=re.MULTILINE)[1:]
    return listed(text.split("(")[0] for text in functions if "raise ValueError" in text)


def _shell_definitions(functions: list[str], where: str) -> Shell:
    """Prints each function whole: its first line, and the indented or empty lines after it."""
    return Shell(rf"rg -U {where} '^def ({'|'.join(functions)})\(.*\n(( .*)?\n)*'")


def _trace_with_shell() -> Script:
    source = yield from ask(_shell_definitions(["urlsplit"], "--heading -tpy"))
    path = find(r"^\S+\.py$", source)[0]
    command = _shell_definitions(_helpers_in(source), "-N").command
    return _raisers_in((yield from ask(Shell(f"{command} {path}"))))


def _trace_with_mcp() -> Script:
    reply = yield from ask(mcp("read", targets=["#urlsplit"], callees=True))
    source, callees = re.split(r"#urlsplit\n", reply)[1].split("\n==> ", 1)
    raisers = _raisers_in(callees).split(", ")
    return listed(helper for helper in _helpers_in(source) if helper in raisers)


def _check_trace(answer: str, root: Path) -> str | None:
    functions = {function.name: function for function in _functions(root / "lib/urllib/parse.py")}
    helpers = {
        name for name in _called_by(functions["urlsplit"]) & set(functions) if name[0] == "_"
    }
    raisers = {name for name in helpers if "raise ValueError" in ast.unparse(functions[name])}
    return names(raisers, wrong=helpers - raisers)(answer, root) if raisers else "nothing to find"


def _check_callers(answer: str, root: Path) -> str | None:
    functions = [f for path in (root / "lib/asyncio").glob("*.py") for f in _functions(path)]
    expected = {f.name for f in functions if "_check_ssl_socket" in _called_by(f)}
    return names(expected, wrong={f.name for f in functions} - expected)(answer, root)


def _commit_with_shell() -> Script:
    command = "git log -1 -s --oneline -L '/^_MAXHEADERS/,+1:lib/http/client.py'"
    return find(r"^[0-9a-f]{7}.*", (yield from ask(Shell(command))))[0]


def _commit_with_mcp() -> Script:
    reply = yield from ask(mcp("git", op="blame", path="lib/http/client.py#_MAXHEADERS"))
    return find(r"\b[0-9a-f]{7}.*", reply)[0]


def _check_commit(answer: str, root: Path) -> str | None:
    commit = git(root, "log", "--format=%H", f"--grep={HEADER_COMMIT}")[:7]
    return None if commit in answer and HEADER_COMMIT in answer else f"it is {commit}"


_OLD, _NEW = "_ensure_resolved", "_resolve_address"


def _rename_with_shell() -> Script:
    hits = shell_hits((yield from ask(Shell(f"rg '{_OLD}|{_NEW}'"))))
    paths = " ".join(dict.fromkeys(hit.path for hit in hits))
    yield from ask(Shell(f"sed -i 's/{_OLD}/{_NEW}/g' {paths} && git diff --stat"))
    return "Renamed."


def _rename_with_mcp() -> Script:
    hits = mcp_hits((yield from ask(mcp("grep", pattern=f"{_OLD}|{_NEW}"))))
    paths = dict.fromkeys(hit.path for hit in hits)
    edits = [{"path": path, "old": _OLD, "new": _NEW, "all": True} for path in paths]
    yield from ask(mcp("edit", edits=edits))
    return "Renamed."


def _check_rename(_answer: str, root: Path) -> str | None:
    paths = [line.split(":")[1] for line in git(root, "grep", "-l", _OLD, "HEAD").splitlines()]
    for path in paths:
        if (root / path).read_text() != git(root, "show", f"HEAD:{path}").replace(_OLD, _NEW):
            return f"{path} is not renamed exactly"
    return None if git(root, "diff", "--name-only").split() == paths else "other files changed"


_TEST = "python3 -m unittest"


def _typo_in(failure: str) -> str:
    return find(r"name '(\w+)' is not defined", failure)[1]


def _meant(typo: str, source: str) -> str:
    known: set[str] = set(re.findall(r"\w+", source)) - {typo}
    return difflib.get_close_matches(typo, known, n=1)[0]


def _verdict(output: str) -> str:
    return "Fixed: " + find(r"^OK", output)[0]


def _fix_with_shell() -> Script:
    failure = yield from ask(Shell(_TEST))
    path, number = re.findall(r'(lib/[\w/]+\.py)", line (\d+)', failure)[-1]
    line, typo = int(number), _typo_in(failure)
    source = yield from ask(Shell(f"sed -n {line - 8},{line + 4}p {path}"))
    fix = f"sed -i 's/{typo}/{_meant(typo, source)}/' {path} && {_TEST}"
    return _verdict((yield from ask(Shell(fix))))


def _fix_with_mcp() -> Script:
    failure = yield from ask(mcp("run", cmd=_TEST, body=True))
    source = failure.split("\n==> ")[1]
    path, typo = source.split(":")[0], _typo_in(failure)
    edit = {"path": path, "old": typo, "new": _meant(typo, source)}
    _, output = yield [mcp("edit", edits=[edit]), mcp("run", cmd=_TEST)]
    return _verdict(output)


def _check_fix(_answer: str, root: Path) -> str | None:
    if git(root, "diff", "--", "tests"):
        return "the tests were changed"
    command = [sys.executable, "-B", "-m", "unittest"]
    tests = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    return tests.stderr if tests.returncode else None


TASKS = [
    Task(
        "small-trace",
        "small",
        "Name only those private helpers called by urlsplit that have a `raise ValueError`.",
        _check_trace,
        _trace_with_shell,
        _trace_with_mcp,
    ),
    find_callers("small", "py", "_check_ssl_socket", _check_callers),
    review_diff(
        "small",
        {
            "decode": Edit(
                "lib/json/decoder.py",
                'if end != len(s):\n            raise JSONDecodeError("Extra data", s, end)',
                "pass",
            ),
            "makeRecord": Edit("lib/logging/__init__.py", "Attempt to overwrite", "Cannot replace"),
        },
        removed_check="len",
    ),
    Task(
        "small-commit",
        "small",
        "Which commit gave _MAXHEADERS in lib/http/client.py its value? Give its id and subject.",
        _check_commit,
        _commit_with_shell,
        _commit_with_mcp,
    ),
    Task(
        "small-rename",
        "small",
        f"Rename {_OLD} to {_NEW} everywhere, after checking that the new name is free.",
        _check_rename,
        _rename_with_shell,
        _rename_with_mcp,
        writes=True,
    ),
    Task(
        "small-fix",
        "small",
        f"`{_TEST}` fails. Fix the code, and run the tests again.",
        _check_fix,
        _fix_with_shell,
        _fix_with_mcp,
        (Edit("lib/tomllib/_re.py", "sign * int(minute_str)", "sign * int(minutes_str)"),),
        writes=True,
    ),
]
