"""Gives each task a fresh checkout and home folder, and runs its hidden tests."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agents.trees import git

from .catalog import Task
from .errors import TrialError

_TEST_SECONDS = 480


@dataclass(frozen=True)
class Project:
    """A clone, with what its entry in `projects.toml` says about running it."""

    clone: Path
    test: str
    hint: str
    variables: dict[str, str]

    @staticmethod
    def of(task: Task, clones: Path) -> "Project":
        clone, file = clones / task.project, clones / "projects.toml"
        settings = tomllib.loads(file.read_text()) if file.exists() else {}
        entry = settings.get(task.project, {})
        if not clone.is_dir():
            raise TrialError(f"{task.name} needs a clone of its project at {clone}")
        if task.fix and "test" not in entry:
            raise TrialError(f"{task.name} needs a `test` command under [{task.project}] in {file}")
        variables = settings.get("env", {}) | entry.get("env", {})
        return Project(clone, entry.get("test", ""), entry.get("hint", ""), variables)

    def history(self, commit: str) -> Path:
        """Returns a cached repository that has `commit` and its ancestors, and no other object."""
        cached = self.clone.parent / ".histories" / f"{self.clone.name}-{commit}"
        if not cached.exists():
            cached.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
                new = Path(scratch, "repository")
                git(Path(scratch), "init", "-q", "--bare", "-b", "main", new.name)
                full = git(self.clone, "rev-parse", f"{commit}^{{commit}}").strip()
                source = [str(self.clone), f"{full}:refs/heads/main"]
                git(new, "fetch", "-q", "--no-tags", "--update-shallow", *source)
                # Another run may have got there first.
                with contextlib.suppress(OSError):
                    new.rename(cached)
        return cached


@dataclass(frozen=True)
class Checkout:
    """The place where one task is worked on."""

    project: Project
    root: Path
    home: Path

    @property
    def environment(self) -> dict[str, str]:
        """Both arms and the hidden tests get the same variables."""
        own = {k: v.replace("{root}", str(self.root)) for k, v in self.project.variables.items()}
        base = {"PATH": os.environ["PATH"], "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        return base | own | {"HOME": str(self.home), "MCP_CLI_HOME": str(self.home / ".mcp-cli")}

    def bash(
        self, script: str, seconds: float, *arguments: str, cwd: Path | None = None
    ) -> tuple[int | None, str]:
        """Returns the exit code, or None after a timeout, and all output. Leaves no process."""
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                ["bash", "-c", script, "bash", *arguments],
                cwd=cwd or self.root,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                code = process.wait(seconds)
            except subprocess.TimeoutExpired:
                code = None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(0)
            return code, output.read().decode(errors="replace")

    def diff(self) -> str:
        return self.bash("git add -AN && git diff HEAD", 60)[1]

    def take_from(self, commit: str, paths: list[str]) -> None:
        """Writes those files as a later commit of the clone has them."""
        for path in paths:
            show = ["git", "show", f"{commit}:{path}"]
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(subprocess.check_output(show, cwd=self.project.clone))

    def test_command(self, task: Task) -> str:
        return f"{self.project.test} {shlex.join(task.arguments or task.tests)}"

    def run_hidden_tests(self, task: Task) -> tuple[bool, str]:
        """Returns whether they pass, and their output."""
        # In Go, a test that the model added beside a hidden one could have the same name.
        original = git(self.project.clone, "ls-tree", "-rz", "--name-only", task.commit).split("\0")
        for folder in {(self.root / path).parent for path in task.tests}:
            for file in folder.glob("*_test.go"):
                if str(file.relative_to(self.root)) not in original:
                    file.unlink()
        self.take_from(task.fix, task.tests)
        code, output = self.bash(self.test_command(task), _TEST_SECONDS)
        return code == 0, output if code is not None else f"{output}\nThe tests timed out."


def _copy_into(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)


@contextlib.contextmanager
def fresh_checkout(task: Task, clones: Path) -> Iterator[Checkout]:
    project = Project.of(task, clones)
    history = project.history(task.commit)
    # The folder is not in /tmp, of which the sandbox gives commands a private copy.
    with tempfile.TemporaryDirectory(prefix="w", dir="/var/tmp") as scratch:
        work = Path(scratch).resolve()
        root, home = work / task.project, work / "home"
        git(work, "clone", "-q", str(history), root.name)
        git(root, "remote", "remove", "origin")
        _copy_into(clones / f"{task.project}.files", root)
        if git(root, "status", "--porcelain", "--untracked-files=no"):
            git(root, "commit", "-qam", "Set up the build")
        added = git(root, "ls-files", "--others", "--exclude-standard", "--directory").splitlines()
        (root / ".git/info").mkdir(exist_ok=True)
        (root / ".git/info/exclude").write_text("".join(f"/{path}\n" for path in added))
        home.mkdir()
        _copy_into(clones / f"{task.project}.home", home)
        (home / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        yield Checkout(project, root, home)
