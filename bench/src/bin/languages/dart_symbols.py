"""Prints the path, name, line and last line of each symbol that Dart's analyzer reports."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

server = subprocess.Popen(
    ["dart", "language-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)


def send(**message: Any) -> Any:
    """Sends a message, and returns the result if it is a request."""
    assert server.stdin and server.stdout
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()
    while "id" in message:
        length = int(server.stdout.readline().split(b":")[1])
        while server.stdout.readline().strip():
            pass
        reply = json.loads(server.stdout.read(length))
        if reply.get("id") == message["id"] and "method" not in reply:
            return reply.get("result")
    return None


def report(path: str, symbols: list[dict[str, Any]]) -> None:
    for symbol in symbols:
        line, last = (
            symbol["selectionRange"]["start"]["line"],
            symbol["range"]["end"]["line"],
        )
        print(path, symbol["name"], line + 1, last + 1, sep="\t")
        report(path, symbol.get("children", []))


# The files are copied out of their packages, so that nothing else is analysed.
with tempfile.TemporaryDirectory() as folder:
    copies = {path: Path(folder, f"f{index}.dart") for index, path in enumerate(sys.argv[1:])}
    for path, copy in copies.items():
        copy.write_bytes(Path(path).read_bytes())
    wanted = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}
    start = {
        "processId": None,
        "rootUri": Path(folder).as_uri(),
        "capabilities": wanted,
    }
    send(id=0, method="initialize", params=start)
    send(method="initialized", params={})
    for path, copy in copies.items():
        document = {"textDocument": {"uri": copy.as_uri()}}
        report(
            path,
            send(id=1, method="textDocument/documentSymbol", params=document) or [],
        )
    server.kill()
