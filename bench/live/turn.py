"""The program that a model runs. `start` copies it into the run's folder as `turn`."""

import os
import socket
import sys
from pathlib import Path

# Claude Code cuts a command's output at 30,000 characters.
PAGE_BYTES = 28_000


def pages(text: bytes) -> list[bytes]:
    """Splits after a line where it can, and otherwise between characters."""
    found = []
    while len(text) > PAGE_BYTES:
        end = text.rfind(b"\n", 0, PAGE_BYTES) + 1
        end = end or len(text[:PAGE_BYTES].decode(errors="ignore").encode())
        found.append(text[:end])
        text = text[end:]
    return [*found, text]


def exchange(request: bytes) -> None:
    """Returns when the server has dealt with the request."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect("socket")
        server.sendall(request)
        server.shutdown(socket.SHUT_WR)
        server.recv(1)


def main() -> None:
    program = Path(sys.argv[0]).absolute()
    # A socket's path must be short, so it is given relative to the run.
    os.chdir(program.parent)
    match sys.argv[1:]:
        case []:
            request, page = b"turn\n" + sys.stdin.buffer.read(), 1
        case ["show"]:
            request, page = b"wait\n", 1
        case ["show", number] if number.isdecimal():
            request, page = b"wait\n", int(number)
        case _:
            sys.exit(f"Run `{program}` with a turn on stdin, or `{program} show [PAGE]`.")
    try:
        exchange(request)
    except OSError:
        if request != b"wait\n":
            sys.exit("This run has ended.")
    found = pages(Path("reply.txt").read_bytes())
    if not 1 <= page <= len(found):
        sys.exit(f"The reply has {len(found)} page(s).")
    print(found[page - 1].decode().removesuffix("\n"))
    if page < len(found):
        print(f"[Page {page} of {len(found)}. For the next, run: {program} show {page + 1}]")


if __name__ == "__main__":
    main()
