"""Usage: tracer.py LOG COMMAND...

Runs COMMAND, and appends to LOG the name of each program that it or any
descendant starts. It exits when COMMAND does, but goes on following a daemon
that COMMAND left behind.

The count is that of `strace -f -z -e trace=execve`. But strace stops every
thread at every system call, which makes a search of a large tree ten times slower.
"""

import ctypes
import os
import signal
import sys
from pathlib import Path

_PTRACE_CONT = 7
_PTRACE_SEIZE = 0x4206
_TRACE_FORK_VFORK_CLONE_EXEC = 0x02 | 0x04 | 0x08 | 0x10
_EVENT_EXEC = 4
_WAIT_FOR_THREADS_TOO = 0x40000000

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.argtypes = [ctypes.c_long] * 4


def _start_traced(command: list[str]) -> int:
    child = os.fork()
    if child == 0:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGSTOP)
        os.execvp(command[0], command)
    os.waitpid(child, os.WUNTRACED)
    if _ptrace(_PTRACE_SEIZE, child, 0, _TRACE_FORK_VFORK_CLONE_EXEC):
        os.kill(child, signal.SIGKILL)
        sys.exit(f"cannot trace: {os.strerror(ctypes.get_errno())}. Pass --traced-runs 0.")
    os.kill(child, signal.SIGCONT)
    return child


def _follow(child: int, log: int, exit_pipe: int) -> None:
    """Returns once every traced process has ended."""
    while True:
        try:
            pid, status = os.waitpid(-1, _WAIT_FOR_THREADS_TOO)
        except ChildProcessError:
            return
        if os.WIFSTOPPED(status):
            event = status >> 16
            if event == _EVENT_EXEC:
                os.write(log, Path(f"/proc/{pid}/comm").read_bytes())
            _ptrace(_PTRACE_CONT, pid, 0, 0 if event else os.WSTOPSIG(status))
        elif pid == child:
            os.write(exit_pipe, bytes([os.waitstatus_to_exitcode(status) % 256]))


def main(log_path: str, *command: str) -> int:
    exit_reader, exit_writer = os.pipe()
    if os.fork() == 0:
        log = os.open(log_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        _follow(_start_traced(list(command)), log, exit_writer)
        return 0
    os.close(exit_writer)
    code = os.read(exit_reader, 1)
    return code[0] if code else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
