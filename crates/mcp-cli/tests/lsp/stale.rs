//! Servers that do not follow every change, and files that two servers share.

use testkit::{json, skip_unless_installed};

use crate::{LONG_WAITS, assert_has, code, edit, trusted};

/// Checks a document only as it is opened. It is wrong if it, or `lib.ts` on disk, holds `bad`.
const FORGETFUL_SERVER: &str = r#"
import json, os, sys
wrong = {}
while line := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(line.split()[1])))
    document = (message.get("params") or {}).get("textDocument", {})
    if message["method"] == "textDocument/didOpen":
        library = open("lib.ts").read() if os.path.exists("lib.ts") else ""
        wrong[document["uri"]] = "bad" in document["text"] + library
    if "id" not in message:
        continue
    place = {"line": 0, "character": 0}
    error = {"range": {"start": place, "end": place}, "severity": 1, "message": "size is bad"}
    items = [error] if wrong.get(document.get("uri")) else []
    result = {"capabilities": {"diagnosticProvider": {}}, "items": items}
    body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()
"#;

fn settings(extension: &str) -> String {
    format!(
        "{LONG_WAITS}[lsp.servers.toy]\ncommand = ['python3', 'toy.py']\nextensions = ['{extension}']\n"
    )
}

#[test]
fn a_server_that_ignores_changes_has_its_documents_reopened() {
    let files = [("toy.py", FORGETFUL_SERVER), ("a.toy", "good\n")];
    let project = trusted(&files, &settings("toy"));
    let mut agent = project.agent("a");
    assert_has(&code(&mut agent, "diagnostics", "a.toy"), &["0 errors"]);
    for (old, new, expected) in [("good", "bad", "a.toy:1 size"), ("bad", "good", "no new")] {
        let edits = json!([{"path": "a.toy", "old": old, "new": new}]);
        assert_has(&edit(&mut agent, edits).ok(), &[expected]);
    }
    project.write("lib.ts", "bad");
    assert_has(&code(&mut agent, "diagnostics", "a.toy"), &["size is bad"]);
}

#[test]
fn an_error_that_a_script_causes_in_a_component_is_not_taken_for_an_older_one() {
    if skip_unless_installed(&["typescript-language-server", "--version"]) {
        return;
    }
    let files = [
        ("toy.py", FORGETFUL_SERVER),
        ("tsconfig.json", "{}"),
        ("lib.ts", "export const size = 'good';\n"),
        (
            "App.vue",
            "<script>\nimport { size } from './lib';\n</script>\n",
        ),
        (
            "main.ts",
            "import App from './App.vue';\nimport Gone from './Gone.vue';\n",
        ),
    ];
    let project = trusted(&files, &settings("vue"));
    let mut agent = project.agent("a");
    assert_has(&code(&mut agent, "diagnostics", "App.vue"), &["0 errors"]);
    let imports = code(&mut agent, "diagnostics", "main.ts");
    assert!(
        imports.contains("Gone.vue") && !imports.contains("App.vue"),
        "{imports}"
    );
    let edits = json!([{"path": "lib.ts", "old": "good", "new": "bad"}]);
    assert_has(&edit(&mut agent, edits).ok(), &["App.vue:1 size is bad"]);
}
