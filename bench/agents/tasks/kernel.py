"""Tasks on Linux 6.1."""

import re

from ..script import Script, Shell, ask, mcp
from ..trees import Edit
from .common import call_of, find_callers, mcp_search, review_diff, shell_search
from .reading import Hit, callers, find, listed, mcp_hits, shell_hits
from .task import Task, names


def _message_with_shell() -> Script:
    [hit] = shell_hits((yield from ask(shell_search("file-max limit", "c"))))
    reply = yield from ask(shell_search(call_of(hit.within), "c"))
    return f"{hit.within}, called by {listed(callers(hit.within, shell_hits(reply)))}"


def _message_with_mcp() -> Script:
    reply = yield from ask(mcp("grep", pattern="file-max limit", glob="*.[ch]", callers=True))
    [hit], uses = map(mcp_hits, reply.split("\n==> "))
    return f"{hit.within}, called by {listed(callers(hit.within, uses))}"


def _variable_in(reply: str) -> str:
    return find(r"\.data\s*= &(\w+)", reply)[1]


def _default_and_readers(variable: str, reply: str, hits: list[Hit]) -> str:
    default = find(rf"{variable} = (\d+)", reply)[1]
    readers = (hit.within for hit in hits if not re.match(r"\s*(\.|static )", hit.text))
    return f"{default}, read by {listed(readers)}"


def _sysctl_with_shell() -> Script:
    variable = _variable_in((yield from ask(Shell("rg -tc -A2 '\"pipe-max-size\"'"))))
    reply = yield from ask(shell_search(rf"\b{variable}\b", "c"))
    return _default_and_readers(variable, reply, shell_hits(reply))


def _sysctl_with_mcp() -> Script:
    table = yield from ask(mcp("grep", pattern='"pipe-max-size"', glob="*.[ch]", context=2))
    variable = _variable_in(table)
    reply = yield from ask(mcp_search(rf"\b{variable}\b", "c"))
    return _default_and_readers(variable, reply, mcp_hits(reply))


def _error_codes(function: str) -> str:
    return listed(re.findall(r"return -(E[A-Z]+);", function))


def _function_with_shell() -> Script:
    start = r"^\w.*\bvfs_fallocate("
    command = f"sed -n '/{start}/,/^}}/p' $(rg -l -g '*.c' '{start[:-1]}\\(')"
    return _error_codes((yield from ask(Shell(command))))


def _function_with_mcp() -> Script:
    return _error_codes((yield from ask(mcp("read", targets=["#vfs_fallocate"]))))


_FALLOCATE_CALLERS = """
    nvmet_file_execute_discard nvmet_file_write_zeroes_work cachefiles_shorten_object
    __cachefiles_prepare_write ioctl_preallocate compat_ioctl_preallocate nfsd4_vfs_fallocate
    ksys_fallocate ovl_fallocate smb2_open ksmbd_vfs_zero_data io_fallocate madvise_remove
""".split()

TASKS = [
    Task(
        "kernel-message",
        "kernel",
        "The log says 'VFS: file-max limit 8192 reached'. "
        "Which function prints that, and which functions call it?",
        names(["alloc_empty_file", "alloc_file", "path_openat", "dentry_open", "dentry_create"]),
        _message_with_shell,
        _message_with_mcp,
    ),
    Task(
        "kernel-sysctl",
        "kernel",
        "Trace the sysctl pipe-max-size: what is its default, and which functions read it?",
        names(["1048576", "alloc_pipe_info", "pipe_set_size"]),
        _sysctl_with_shell,
        _sysctl_with_mcp,
    ),
    Task(
        "kernel-function",
        "kernel",
        "Which error codes does vfs_fallocate itself return?",
        names("EINVAL EOPNOTSUPP EBADF EPERM ETXTBSY ESPIPE EISDIR ENODEV EFBIG".split()),
        _function_with_shell,
        _function_with_mcp,
    ),
    find_callers(
        "kernel",
        "c",
        "vfs_fallocate",
        # These two only mention it in a comment.
        names(_FALLOCATE_CALLERS, wrong=["hugetlbfs_fallocate", "ntfs_fallocate"]),
    ),
    review_diff(
        "kernel",
        {
            "can_do_mlock": Edit(
                "mm/mlock.c", "\tif (capable(CAP_IPC_LOCK))\n\t\treturn true;\n", ""
            ),
            "alloc_empty_file": Edit(
                "fs/file_table.c", 'pr_info("VFS: file-max', 'pr_warn("VFS: file-max'
            ),
            "alloc_pipe_info": Edit("fs/pipe.c", "READ_ONCE(pipe_max_size)", "pipe_max_size"),
        },
        removed_check="CAP_IPC_LOCK",
    ),
]
