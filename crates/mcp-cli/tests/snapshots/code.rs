//! The `code` tool, with and without a language server.

use crate::fixture::{shop, shop_with_history, with_bulk};
use crate::transcript::Transcript;

/// Turns every server off, so that no reply depends on which are installed.
pub fn without_servers(transcript: Transcript) -> Transcript {
    transcript.project.configure("[lsp]\nenabled = false\n");
    transcript
}

#[test]
fn references() {
    let script = r##"
        > code {"op": "refs", "target": "#restock"}
        > code {"op": "refs", "target": "#total"}
        > code {"op": "refs", "target": "app/store.py#Store.total"}
        > code {"op": "refs", "target": "src/cart.rs:23"}
        > code {"op": "refs", "target": "MAX_ITEMS"}
        > code {"op": "refs", "target": "#BTreeMap"}
        > code {"op": "refs", "target": "#checkout"}
        > code {"op": "refs", "target": "#handle"}
        # Pages
        > code {"op": "refs", "target": "#discount", "max": 60}
        > code {"op": "refs", "target": "#discount", "skip": 4, "limit": 2}
        > code {"op": "refs", "target": "#discount", "skip": 20}
        > code {"op": "refs", "target": "#discount", "skip": 99}
        > code {"op": "refs", "target": "#restock", "limit": 0}
        ! for n in $(seq 100 199); do echo "restock($n)" > bulk/use$n.py; done
        > code {"op": "refs", "target": "#restock", "limit": 2}
        # Errors
        > code {"op": "refs"}
        > code {"op": "refs", "target": "#discont"}
        > code {"op": "refs", "target": "src/cart.rs"}
        > code {"op": "refs", "target": "src/cart.rs:2"}
        > code {"op": "refs", "target": "src/cart.rs#nope"}
        > code {"op": "refs", "target": "notes.txt#one"}
        ! printf '\000\001\002' > binary.py
        > code {"op": "refs", "target": "binary.py#a"}
    "##;
    let transcript = without_servers(with_bulk(shop()));
    transcript.play(script).check("code_references");
}

#[test]
fn imports() {
    let script = r##"
        > code {"op": "deps", "target": "src/cart.rs"}
        > code {"op": "deps", "target": "src/price.rs"}
        > code {"op": "deps", "target": "app"}
        > code {"op": "deps", "target": "tests/test_store.py", "depth": 3}
        > code {"op": "rdeps", "target": "src/price.rs"}
        > code {"op": "rdeps", "target": "app/report.py", "depth": 2}
        > code {"op": "rdeps", "target": "tests/test_store.py"}
        > code {"op": "deps", "target": ".", "max": 40}
        > code {"op": "deps", "target": ".", "skip": 3, "limit": 2}
        > code {"op": "deps", "target": ".", "skip": 7}
        > code {"op": "deps"}
        > code {"op": "rdeps", "target": ""}
        > code {"op": "deps", "target": "src/cart.rs", "depth": 0}
        > code {"op": "deps", "target": "#total"}
        > code {"op": "deps", "target": "src/cort.rs"}
        > code {"op": "deps", "target": "notes.txt"}
    "##;
    shop().play(script).check("code_imports");
}

#[test]
fn paths_and_tests() {
    let script = r##"
        > code {"op": "path", "target": "#test_total", "to": "app/store.py#Store.total"}
        > code {"op": "path", "target": "#checkout", "to": "#discount"}
        > code {"op": "path", "target": "#discount", "to": "#checkout"}
        > code {"op": "path", "target": "#discount", "to": "discount"}
        > code {"op": "tests", "target": "#restock"}
        > code {"op": "tests", "target": "app/store.py"}
        > code {"op": "tests", "target": "tests/test_store.py"}
        > code {"op": "tests", "target": "src/price.rs"}
        > code {"op": "tests", "target": "notes.txt"}
        $ mcp-cli code path '#checkout' '#discount'
        $ mcp-cli code tests app/store.py#Store
        rpc code.path {"target": "#checkout", "to": "#discount"}
        rpc code.path {"target": "#discount", "to": "#checkout"}
        rpc code.tests {"target": "app/store.py"}
        # Pages
        ! for n in $(seq 10 39); do printf 'from app.store import Store\ndef test_%s():\n    Store()\n' $n > tests/test_$n.py; done
        > code {"op": "tests", "target": "#Store", "skip": 2, "limit": 2}
        # Errors
        > code {"op": "path", "target": "#checkout"}
        > code {"op": "path", "target": "src/cart.rs", "to": "#discount"}
        > code {"op": "path", "target": "#checkout", "to": "#discont"}
        > code {"op": "tests"}
        > code {"op": "tests", "target": "src"}
        > code {"op": "tests", "target": "src/cort.rs"}
        > code {"op": "tests", "target": "src/cart.rs:2"}
        > code {"op": "tests", "target": "*.py"}
    "##;
    shop().play(script).check("code_calls");
}

#[test]
fn files_too_large_to_parse() {
    let script = r##"
        > read {"targets": ["#discount", "huge.py#discount", "#lonely"]}
        > code {"op": "refs", "target": "#discount"}
        > code {"op": "deps", "target": "huge.py"}
        > code {"op": "rdeps", "target": "app/store.py"}
        rpc code.outline {"path": "huge.py"}
        rpc code.definitions {"name": "discount"}
        rpc code.references {"target": "#discount"}
        rpc code.dependencies {"path": "app/store.py", "reverse": true}
    "##;
    let transcript = without_servers(shop());
    let padding = format!("#{}\n", "-".repeat(999)).repeat(4200);
    let source = "from app import store\ndef discount(): pass\ndef lonely(): pass\n";
    let project = &transcript.project;
    project.write("huge.py", source.to_owned() + &padding);
    transcript.play(script).check("code_unparsed");
}

#[test]
fn diagnostics_from_syntax() {
    let script = r##"
        > code {"op": "diagnostics"}
        ! printf 'def good():\n    pass\n\ndef bad(:\n    pass\n' > bad.py; printf 'fn a() { let = 1; }\nfn b() { let = 2; }\n' > bad.rs
        > code {"op": "diagnostics"}
        > code {"op": "diagnostics", "limit": 1}
        > code {"op": "diagnostics", "skip": 2}
        > code {"op": "diagnostics", "target": "."}
        > code {"op": "diagnostics", "target": "bad.py:1-2"}
        > code {"op": "diagnostics", "target": "bad.rs#b"}
        > code {"op": "diagnostics", "target": "#discount"}
        > code {"op": "diagnostics", "target": "notes.txt"}
        > code {"op": "diagnostics", "target": "build"}
        > code {"op": "diagnostics", "target": "*.py"}
        > code {"op": "diagnostics", "target": "bat.py"}
        > code {"op": "diagnostics", "target": "bad.py:50"}
        rpc code.diagnostics
        rpc code.diagnostics {"path": "bad.rs", "skip": 1, "limit": 1}
        rpc code.diagnostics {"path": "bad.rs#a", "limit": 0}
        rpc code.diagnostics {"path": "notes.txt"}
        rpc code.diagnostics {"path": "bat.py"}
        ! mkdir many; for n in $(seq 202); do echo > many/$n.py; done
        > code {"op": "diagnostics", "target": "many"}
        ! rm -rf .git
        > code {"op": "diagnostics"}
        rpc code.diagnostics
    "##;
    let transcript = without_servers(shop_with_history());
    transcript.play(script).check("code_diagnostics");
}

#[test]
fn servers_that_cannot_answer() {
    let config = "
        [lsp]
        wait = 0.1
        loading_wait = 0.1
        edit_wait = 0.1
        hang_timeout = 9999
        servers.mute = {command = ['sleep', '9999'], extensions = ['py']}
        servers.absent = {command = ['no-such-server'], extensions = ['rs']}
    ";
    let script = r##"
        > code {"op": "refs", "target": "#footer"}
        > code {"op": "diagnostics", "target": "app/store.py"}
        ! mcp-cli trust --yes > /dev/null
        > code {"op": "refs", "target": "#discount"}
        > code {"op": "diagnostics", "target": "src/cart.rs"}
        > code {"op": "diagnostics", "target": "app/store.py"}
        > code {"op": "refs", "target": "#footer"}
        > edit {"path": "app/report.py", "old": "end", "new": "fin"}
        rpc code.diagnostics {"path": "app/store.py"}
        ! echo 'def bad(:' > app/bad.py
        rpc code.diagnostics {"path": "app/bad.py"}
        ! printf '[lsp]\nwait = 120\nservers.broken = {command = ["sh", "-c", "echo no licence >&2; exit 3"], extensions = ["txt"]}\n' > ../state/config.toml
        > code {"op": "diagnostics", "target": "notes.txt"}
        ! echo 'lsp.servers.half = {command = ["half"]}' > ../state/config.toml
        > code {"op": "diagnostics", "target": "notes.txt"}
    "##;
    let transcript = shop().redact(r"\b(for|after) \d+ s\b", "$1 <n> s");
    transcript.project.configure(config);
    transcript.play(script).check("code_servers_unavailable");
}

#[test]
fn pyright() {
    if testkit::skip_unless_installed(&["pyright", "--version"]) {
        return;
    }
    let script = r##"
        ! mcp-cli trust --yes > /dev/null
        > code {"op": "refs", "target": "shapes.py#Box.size"}
        > code {"op": "refs", "target": "#size"}
        > grep {"pattern": "return 2", "callers": true}
        rpc code.references {"target": "shapes.py#Bag.size"}
        > code {"op": "diagnostics", "target": "."}
        > edit {"path": "main.py", "old": "Box().size()", "new": "missing"}
        > code {"op": "diagnostics", "target": "main.py"}
        > code {"op": "diagnostics", "target": "#bags"}
        rpc code.diagnostics {"path": "main.py#boxes"}
        > edit {"undo": true}
        > edit {"path": "main.py", "old": "    return Bag", "new": "    1 == 2\n    return Bag"}
        > code {"op": "diagnostics", "target": "main.py"}
        > code {"op": "def", "target": "main.py:4"}
        rpc code.lookup {"target": "main.py:4:18"}
        > edit {"path": "shapes.py#Box.size", "rename": "weight"}
        > edit {"path": "shapes.py#Box", "rename": "Bag"}
        rpc fs.edit {"edits": [{"path": "shapes.py", "to": "forms.py"}]}
    "##;
    let shapes = "class Box:\n    def size(self):\n        return 1\n\nclass Bag:\n    def size(self):\n        return 2\n";
    let main = "from shapes import Bag, Box\n\ndef boxes():\n    return Box().size()\n\ndef bags():\n    return Bag().size()\n";
    let transcript = Transcript::with_files(&[("shapes.py", shapes), ("main.py", main)])
        .redact(
            r"(?m)^(main\.py:\d+ (?:error: |warning: )?)[A-Z\x22].*",
            "$1<message>",
        )
        .redact(
            r#"("(?:message|source|code)":)"(?:[^"\\]|\\.)*""#,
            "$1<text>",
        );
    let config = "[lsp]\nwait = 120\nloading_wait = 120\nedit_wait = 120\n";
    transcript.project.configure(config);
    transcript.play(script).check("code_pyright");
}

#[test]
fn with_a_missing_server() {
    let script = r##"
        rpc code.servers
        > code {"op": "def", "target": "b.py:2"}
        > code {"op": "def", "target": "b.py"}
        > edit {"path": "a.py#load", "rename": "fetch"}
        > edit {"path": "a.py", "rename": "fetch"}
        > edit {"path": "a.py", "to": "c.py"}
    "##;
    let files = [
        ("a.py", "# load it\ndef load():\n    pass\n"),
        ("b.py", "from a import load\nload(missing)\n"),
    ];
    let transcript = Transcript::with_files(&files);
    let config = "[lsp.servers.pyright]\ncommand = ['no-such-server']\n";
    transcript.project.configure(config);
    transcript.play(script).check("code_without_servers");
}
