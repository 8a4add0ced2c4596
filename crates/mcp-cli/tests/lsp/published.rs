//! Servers that publish their diagnostics without a version.

use crate::{LONG_WAITS, assert_has, code, trusted};

/// Greets a document with an empty list, as Intelephense does, and finds its error only once it has
/// indexed the project. It says nothing at all about `ignored.toy`.
const LATE_SERVER: &str = r#"
import json, sys, threading
lock = threading.Lock()
def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    with lock:
        sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        sys.stdout.flush()
def publish(uri, *found):
    send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": found})
def progress(kind):
    send(method="$/progress", params={"token": 1, "value": {"kind": kind, "title": "indexing"}})
def finish(uri):
    place = {"line": 0, "character": 0}
    publish(uri, {"range": {"start": place, "end": place}, "severity": 1, "message": "late"})
    progress("end")
while line := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(line.split()[1])))
    if "id" in message:
        send(id=message["id"], result={"capabilities": {}})
    elif message["method"] == "textDocument/didOpen":
        uri = message["params"]["textDocument"]["uri"]
        if not uri.endswith("ignored.toy"):
            publish(uri)
            progress("begin")
            threading.Timer(2, finish, [uri]).start()
"#;

#[test]
fn neither_a_first_empty_list_nor_silence_means_no_errors() {
    let server = "[lsp.servers.toy]\ncommand = ['python3', 'late.py']\nextensions = ['toy']\n";
    let files = [
        ("late.py", LATE_SERVER),
        ("a.toy", "x\n"),
        ("ignored.toy", "x\n"),
    ];
    let project = trusted(&files, &format!("{LONG_WAITS}{server}"));
    let mut agent = project.agent("a");
    assert_has(
        &code(&mut agent, "diagnostics", "a.toy"),
        &["a.toy:1 error: late"],
    );
    assert_has(
        &code(&mut agent, "diagnostics", "ignored.toy"),
        &["not checked: toy has reported nothing"],
    );
}
