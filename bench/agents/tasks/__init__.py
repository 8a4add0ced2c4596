"""The tasks. Each has a prompt, a check, and two scripts that solve it.

A script may use only what its prompt and its earlier replies told it. The
shell script is an expert's: batched commands, narrow ranges, the fastest tool.
"""

from . import kernel, small
from .task import Task, floor

TASKS = [*small.TASKS, *kernel.TASKS]

__all__ = ["TASKS", "Task", "floor"]
