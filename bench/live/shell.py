"""The shell arm's tools, which behave like Claude Code's Bash, Read, Edit and Write."""

import json
import shlex
import tempfile
from pathlib import Path

from agents.clients import Json

from .checkout import Checkout
from .log import Reply

DEFINITIONS: list[Json] = json.loads(Path(__file__).with_name("shell.json").read_text())

# These are the limits of Claude Code 2.1.358, in characters.
_OUTPUT_LIMIT = 30_000
_PREVIEW = 2_000
_ERROR_LIMIT = 10_000
_READ_LIMIT = 88_000

_TYPES = {"string": str, "integer": int, "boolean": bool}


def cut_error(text: str) -> str:
    """Drops the middle of a long failure, as the client does for every tool."""
    if len(text) <= _ERROR_LIMIT:
        return text
    half, dropped = _ERROR_LIMIT // 2, len(text) - _ERROR_LIMIT
    return f"{text[:half]}\n\n... [{dropped} characters truncated] ...\n\n{text[-half:]}"


def _refusal(text: str) -> Reply:
    return Reply(f"<tool_use_error>{text}</tool_use_error>", failed=True)


def _invalid(schema: Json, arguments: Json) -> str | None:
    for name in schema["required"]:
        if name not in arguments:
            return f"The required parameter `{name}` is missing."
    for name, value in arguments.items():
        if name not in schema["properties"]:
            return f"There is no parameter `{name}`."
        kind = schema["properties"][name]["type"]
        if not isinstance(value, _TYPES[kind]):
            return f"The parameter `{name}` must be of type {kind}."
    return None


class ShellTools:
    """Keeps the working directory, and which files the model has seen."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._cwd = checkout.root
        self._seen: set[Path] = set()

    def call(self, tool: str, arguments: Json) -> Reply:
        schema = next(each["input_schema"] for each in DEFINITIONS if each["name"] == tool)
        if problem := _invalid(schema, arguments):
            return _refusal(problem)
        try:
            reply: Reply = getattr(self, f"_{tool.lower()}")(**arguments)
        except (OSError, ValueError) as error:
            return _refusal(str(error))
        return reply

    def _bash(self, command: str, timeout: int = 120_000, description: str = "") -> Reply:
        seconds = min(timeout, 600_000) / 1000
        if not self._cwd.is_dir():
            self._cwd = self._checkout.root
        with tempfile.NamedTemporaryFile("r") as cwd:
            script = f"trap {shlex.quote(f'pwd -P >{cwd.name}')} EXIT; {command}"
            code, output = self._checkout.bash(script, seconds, cwd=self._cwd)
            self._cwd = Path(cwd.read().rstrip("\n") or self._cwd)
        output = output.strip("\n")
        if not self._cwd.is_relative_to(self._checkout.root):
            self._cwd = self._checkout.root
            output += f"\nShell cwd was reset to {self._cwd}"
        if code != 0:
            status = f"Timed out after {seconds:g} s" if code is None else f"Exit code {code}"
            return Reply(f"{status}\n{output}".rstrip(), failed=True)
        if len(output) <= _OUTPUT_LIMIT:
            return Reply(output or "(Bash completed with no output)")
        home = self._checkout.home
        with tempfile.NamedTemporaryFile("w", dir=home, suffix=".txt", delete=False) as file:
            file.write(output)
        return Reply(
            f"Output too large ({len(output) / 1024:.1f}KB). Full output saved to: {file.name}\n\n"
            f"Preview (first 2KB):\n{output[:_PREVIEW]}\n..."
        )

    def _read(self, file_path: str, offset: int = 1, limit: int | None = None) -> Reply:
        path = self._resolve(file_path)
        lines = path.read_text(errors="replace").split("\n")
        first = max(offset, 1)
        if first > len(lines):
            return Reply(f"The file has only {len(lines)} lines.")
        self._seen.add(path)
        shown: list[str] = []
        size = 0
        for number, line in enumerate(lines[first - 1 :][:limit], first):
            shown.append(f"{number}\t{line}"[:_READ_LIMIT])
            size += len(shown[-1]) + 1
            if size > _READ_LIMIT and number < len(lines):
                shown.append(f"[Cut at line {number} of {len(lines)}. Use offset for the rest.]")
                break
        return Reply("\n".join(shown))

    def _edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> Reply:
        path = self._resolve(file_path)
        if not old_string and not path.exists():
            return self._write(file_path, new_string)
        if old_string == new_string:
            return _refusal("old_string and new_string are the same, so there is nothing to do.")
        text = path.read_bytes().decode()
        if "\r\n" in text and "\r" not in old_string:
            old_string, new_string = (s.replace("\n", "\r\n") for s in (old_string, new_string))
        matches = text.count(old_string)
        if not matches:
            return _refusal(f"String to replace not found in file.\nString: {old_string}")
        if matches > 1 and not replace_all:
            return _refusal(
                f"Found {matches} matches of the string to replace. Add context to pick one, "
                f"or set replace_all to replace them all.\nString: {old_string}"
            )
        path.write_bytes(text.replace(old_string, new_string).encode())
        self._seen.add(path)
        return Reply(f"The file {file_path} has been updated successfully.")

    def _write(self, file_path: str, content: str) -> Reply:
        path = self._resolve(file_path)
        if path.exists() and path not in self._seen:
            return _refusal("File has not been read yet. Read it before you overwrite it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        self._seen.add(path)
        return Reply(f"The file {file_path} has been written successfully.")

    def _resolve(self, file_path: str) -> Path:
        return (self._cwd / file_path).resolve()
