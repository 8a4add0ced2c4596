//! The `edit` tool.

use crate::fixture::{shop, shop_with_history, with_bulk};

#[test]
fn items() {
    let script = r##"
        > edit {"edits": [{"path": "notes.txt", "old": "two", "new": "2"}]}
        > edit {"edits": [{"path": "notes.txt", "old": "three\n", "new": ""}, {"path": "notes.txt", "old": "five", "new": "5\n6\n7"}]}
        > edit {"path": "notes.txt", "edits": [{"old": "one", "new": "1"}, {"old": "four", "new": "4"}]}
        > edit {"path": "notes.txt", "old": "1", "new": "1"}
        > edit {"path": "bulk/steps.rs", "old": "input * 2", "new": "input * 3", "all": true}
        > edit {"path": "src/cart.rs#Cart.add", "old": "self.items.len()", "new": "self.count()"}
        > edit {"path": "app/store.py", "old": "def total(self):\n    return sum(self.stock.values())", "new": "def total(self):\n    return 0"}
        > edit {"edits": [{"path": "new/deep/a.txt", "new": "a\nb\n"}, {"path": "empty.txt", "new": ""}, {"path": "[id].tsx", "old": "", "new": "1;\n"}]}
        > edit {"path": "new/deep/a.txt", "to": "b.txt"}
        > edit {"edits": [{"path": "b.txt", "to": "c.txt"}, {"path": "c.txt", "old": "b", "new": "b\nc"}]}
        > edit {"path": "c.txt", "old": "", "new": "", "to": "", "all": false, "delete": true}
        > read {"targets": ["notes.txt", "src/price.rs"]}
        > edit {"path": "notes.txt:2-3", "new": "middle"}
        > edit {"path": "src/price.rs#discount", "new": "pub fn discount(total: u32) -> u32 {\n    total\n}"}
        > edit {"path": "src/price.rs#Price.cents", "delete": true}
        $ cat notes.txt src/price.rs
        > edit {"path": "notes.txt", "new": ""}
        # New syntax errors
        > edit {"path": "src/lib.rs", "old": "cart.total()", "new": "cart.total("}
        > edit {"path": "src/lib.rs", "old": "tea", "new": "coffee"}
        > edit {"path": "bulk/steps.rs", "old": "let doubled", "new": "let", "all": true}
    "##;
    let items = Vec::from_iter((10..52).map(|n| format!(r#"{{"path": "m/{n}", "new": ""}}"#)));
    let many = format!(r#"> edit {{"edits": [{}]}}"#, items.join(", "));
    let transcript = with_bulk(shop()).play(script);
    transcript.play(&many).check("edit_items");
}

#[test]
fn patches() {
    let script = r##"
        > edit {"patch": "--- a/notes.txt\n+++ b/notes.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"}
        > edit {"patch": "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n--- a/build/out.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-total: ignored\n"}
        > edit {"patch": "diff --git a/new.txt b/newer.txt\nsimilarity index 100%\nrename from new.txt\nrename to newer.txt\n"}
        > edit {"patch": "*** Begin Patch\n*** Update File: notes.txt\n*** Move to: list.txt\n@@\n four\n-five\n+5\n+6\n*** Add File: added.txt\n+added\n*** Delete File: newer.txt\n*** End Patch\n"}
        > edit {"patch": "*** Begin Patch\n*** Update File: app/report.py\n@@ def footer():\n-return \"end\"\n+return \"fin\"\n*** End Patch\n"}
        $ cat list.txt added.txt
        > edit {"patch": ""}
        > edit {"patch": "hello"}
        > edit {"patch": "*** Begin Patch\n*** Frobnicate File: a\n*** End Patch\n"}
        > edit {"patch": "--- a/list.txt\n+++ b/list.txt\n@@ -1,3 +1,3 @@\n one\n-zwei\n+two\n three\n"}
        > edit {"patch": "--- a/lost.txt\n+++ b/lost.txt\n@@ -1 +1 @@\n-a\n+b\n"}
        > edit {"patch": "--- /dev/null\n+++ b/list.txt\n@@ -0,0 +1 @@\n+new\n"}
    "##;
    shop().play(script).check("edit_patches");
}

#[test]
fn undo() {
    let script = r##"
        > edit {"undo": true}
        > edit {"path": "notes.txt", "old": "one", "new": "1"}
        > edit {"edits": [{"path": "a.txt", "new": "a\n"}, {"path": "README.md", "delete": true}, {"path": "Cargo.toml", "to": "b.toml"}]}
        > edit {"undo": true}
        > edit {"undo": true, "transaction": "2"}
        > edit {"undo": true, "transaction": 99}
        > edit {"undo": true, "transaction": "last"}
        bridge
        > edit {"undo": true}
        ! cp notes.txt saved; echo six >> notes.txt
        > edit {"undo": true, "transaction": "1"}
        ! cp saved notes.txt
        > edit {"undo": true, "transaction": "1", "patch": ""}
    "##;
    shop().play(script).check("edit_undo");
}

#[test]
fn guard() {
    let script = r##"
        # Lines that were never shown
        > edit {"path": "notes.txt", "new": "blind\n"}
        > edit {"path": "src/price.rs#discount", "new": "fn discount() {}"}
        > read {"targets": ["notes.txt:1-2"]}
        > edit {"path": "notes.txt:2-4", "new": "blind"}
        > read {"targets": ["src/price.rs"], "fold": true}
        > edit {"path": "src/price.rs:15", "new": "    total"}
        # What grep shows counts
        > grep {"pattern": "total / 10"}
        > edit {"path": "src/price.rs:15", "new": "    total"}
        > grep {"pattern": "items.insert", "body": true}
        > edit {"path": "src/cart.rs#Cart.add", "new": "pub fn add(&mut self) {}"}
        # What a revision, a cut or the code tool shows does not
        > read {"targets": ["README.md@HEAD:1"]}
        > edit {"path": "README.md:1", "new": "# Store"}
        > read {"targets": ["bulk/rows.txt"], "max": 50}
        > edit {"path": "bulk/rows.txt:10-30", "new": "rows"}
        > code {"op": "rdeps", "target": "app/report.py"}
        > edit {"path": "app/store.py:3", "new": ""}
        # Lines that changed since
        > read {"targets": ["notes.txt"]}
        ! printf 'one\nzwei\nthree\nfour\nfive\nsix\n' > notes.txt
        > edit {"path": "notes.txt:2", "new": "2"}
        > edit {"path": "notes.txt", "new": "all\n"}
        # Lines that the caller's own edit moved
        > edit {"path": "notes.txt:1", "new": "zero\none"}
        > edit {"path": "notes.txt:4-5", "new": "3\n4"}
        > edit {"path": "notes.txt:6", "new": "5"}
        # Another session has seen nothing
        bridge
        > edit {"path": "notes.txt:1", "new": "0"}
    "##;
    let transcript = with_bulk(shop_with_history());
    transcript.play(script).check("edit_guard");
}

#[test]
fn errors() {
    let script = r##"
        # The shape of a call
        > edit
        > edit {"path": "notes.txt", "old": "one", "new": "1", "undo": true}
        > edit {"edits": [{"old": "one", "new": "1"}]}
        > edit {"edits": [{"path": "notes.txt"}]}
        > edit {"path": "notes.txt", "old": "one"}
        > edit {"path": "notes.txt", "new": "a", "to": "b"}
        # Paths
        > edit {"path": "src/", "new": "a"}
        > edit {"path": "src", "delete": true}
        > edit {"path": "note.txt", "old": "one", "new": "1"}
        > edit {"path": "note.txt:1-2", "new": "1"}
        > edit {"path": "notes.txt", "to": "README.md"}
        > edit {"path": "notes.txt/inside", "new": "a"}
        > edit {"path": "notes.txt@HEAD", "new": "a"}
        > edit {"path": "changes:", "new": "a"}
        > edit {"path": "#discount", "new": "a"}
        > edit {"path": "notes.txt:3-2", "new": "a"}
        > edit {"path": "notes.txt:x", "new": "a"}
        > edit {"path": "notes.txt:50", "new": "a"}
        > edit {"path": "src/cart.rs#totl", "new": "a"}
        > edit {"path": "notes.txt#one", "new": "a"}
        ! printf 'def twice(): pass\ndef twice(): pass\n' > twice.py; printf '\000\001\002' > a.bin; printf 'caf\351\n' > latin.txt
        > edit {"path": "twice.py#twice", "new": "a"}
        > edit {"path": "a.bin", "old": "a", "new": "b"}
        > edit {"path": "latin.txt", "old": "café", "new": "茶"}
        # Text that fits nowhere, or in several places
        > edit {"path": "notes.txt", "old": "zzzz", "new": "a"}
        > edit {"path": "src/cart.rs", "old": "let sum = self.items.value().map(Price::cents).sum();", "new": "a"}
        > edit {"path": "src/cart.rs", "old": "items", "new": "things"}
        > edit {"path": "bulk/steps.rs", "old": "input * 2", "new": "a"}
        > edit {"edits": [{"path": "notes.txt", "old": "one", "new": "1"}, {"path": "notes.txt", "old": "zzzz", "new": "a"}]}
        # Denied and protected files
        > edit {"path": "../home/a.txt", "new": "a"}
        > edit {"path": "<tmp>/state/config.toml", "new": "a"}
        > edit {"path": ".env", "old": "TOKEN", "new": "a"}
        > edit {"path": ".env:1", "new": "a"}
        > edit {"path": ".git/hooks/pre-commit", "new": "a"}
        > edit {"path": ".claude/settings.json", "new": "{}"}
        > edit {"path": ".mcp.json", "new": "{}"}
        > edit {"path": ".codex/config.toml", "new": ""}
        > edit {"path": ".mcp-cli/tools/a/folder.yaml", "new": ""}
        > edit {"path": ".claude/notes.md", "new": "allowed\n"}
    "##;
    let transcript = with_bulk(shop_with_history());
    transcript.play(script).check("edit_errors");
}
