//! A second worktree through the bridge, whose paths and ids are printed in full.

use crate::code::without_servers;
use crate::fixture::shop_with_history;
use crate::transcript::Transcript;

fn two_worktrees() -> Transcript {
    without_servers(shop_with_history().prepare("git worktree add -q -b topic ../other"))
}

#[test]
fn reading() {
    let script = r##"
        > read {"targets": ["<tmp>/other/notes.txt:1-2", "<tmp>/other/src/price.rs@v1#discount", "<tmp>/other/src/*.rs"]}
        > read {"targets": ["<tmp>/other/tests/"]}
        > read {"targets": ["<tmp>/other/notes.txt:1", "notes.txt:2", "<tmp>/other/notes.txt:3"]}
        > read {"targets": ["<tmp>/other/note.txt", "notes.txt:2"]}
        > read {"targets": ["<tmp>/other/note.txt", "note.txt"]}
        > read {"targets": ["<tmp>/other/src/cart.rs#totl", "<tmp>/other/.env"]}
        > read {"targets": ["<tmp>/other/app/store.py#dump"], "callees": true}
        > grep {"pattern": "total / 10", "path": "<tmp>/other", "callers": true}
        > grep {"pattern": "restock", "path": "<tmp>/other", "mode": "files"}
        ! cd ../other; git mv README.md GUIDE.md; echo seven >> notes.txt; echo 'def bad(:' > bad.py
        > git {"op": "status", "path": "<tmp>/other"}
        > git {"op": "diff", "path": "<tmp>/other"}
        > git {"op": "diff", "path": "<tmp>/other/src"}
        > git {"op": "blame", "path": "<tmp>/other/notes.txt"}
        > code {"op": "refs", "target": "<tmp>/other/app/store.py#Store.restock"}
        > code {"op": "deps", "target": "<tmp>/other/app"}
        > code {"op": "diagnostics", "target": "<tmp>/other/bad.py"}
        $ mcp-cli read <tmp>/other/notes.txt:1 notes.txt:2
        # A worktree inside the project
        ! git worktree add -q -b inside build/inside
        > git {"op": "status", "path": "<tmp>/project/build/inside"}
        # Another repository is no worktree
        ! git init -q ../stranger; echo text > ../stranger/a.txt
        > read {"targets": ["<tmp>/stranger/a.txt"]}
    "##;
    two_worktrees().play(script).check("worktrees_reading");
}

#[test]
fn edits_and_jobs() {
    let script = r##"
        > edit {"path": "notes.txt", "old": "one", "new": "here"}
        > edit {"path": "<tmp>/other/notes.txt", "old": "one", "new": "there"}
        > edit {"patch": "*** Begin Patch\n*** Add File: <tmp>/other/a.py\n+def a(:\n*** End Patch"}
        > edit {"path": "<tmp>/other/a.py", "to": "<tmp>/other/b.py"}
        # Undo follows the last edit that changed something
        > edit {"path": "notes.txt", "old": "here", "new": "here"}
        > edit {"path": "notes.txt", "old": "zzzz", "new": "a"}
        > edit {"undo": true}
        > edit {"undo": true, "transaction": "2@<tmp>/other"}
        > edit {"undo": true}
        > edit {"undo": true}
        > edit {"undo": true}
        $ mcp-cli edit <tmp>/other/notes.txt --old two --new 2
        # Errors
        > edit {"path": "notes.txt", "to": "<tmp>/other/moved.txt"}
        > edit {"path": "<tmp>/other/note.txt", "old": "a", "new": "b"}
        > edit {"path": "<tmp>/other/src/cart.rs", "old": "items", "new": "b"}
        > edit {"path": "<tmp>/other/src/cart.rs", "old": "let sum = self.items.value().map(Price::cents).sum();", "new": "b"}
        > edit {"path": "<tmp>/other/README.md", "new": "blind"}
        > edit {"path": "<tmp>/other/.mcp.json", "new": "{}"}
        > edit {"path": "<tmp>/other/.env", "new": "a"}
        # Jobs
        > run {"cmd": "echo here"}
        > run {"cmd": "seq 200; touch made", "cwd": "<tmp>/other", "max": 40}
        > read {"targets": ["log:1@<tmp>/other:2-3", "log:1"]}
        > grep {"pattern": "200", "path": "log:1@<tmp>/other"}
        > run {"cmd": "echo lib.rs:5: wrong; false", "cwd": "<tmp>/other/src", "body": true}
        > run {"cmd": ": > ready; exec sleep 600", "cwd": "<tmp>/other", "wait": 0}
        ! until [ -e ../other/ready ]; do sleep 0.02; done
        > run {"job": "3@<tmp>/other", "kill": true}
        ! mcp-cli --root ../other stop > /dev/null
        > run {"job": "3@<tmp>/other"}
    "##;
    two_worktrees().play(script).check("worktrees_writing");
}

#[test]
fn methods_as_tools() {
    let script = r##"
        bridge --tools rpc
        > fs_read {"path": "<tmp>/other/notes.txt", "end_line": 1}
        > fs_read {"path": "<tmp>/other/note.txt"}
        > fs_scan {"path": "<tmp>/other/src"}
        > fs_edit {"edits": [{"path": "notes.txt", "old": "one", "new": "here"}]}
        > fs_edit {"edits": [{"path": "<tmp>/other/README.md", "to": "<tmp>/other/GUIDE.md"}]}
        > fs_apply_patch {"patch": "--- <tmp>/other/notes.txt\n+++ <tmp>/other/notes.txt\n@@ -1 +1 @@\n-one\n+there\n"}
        > fs_changes {"since": "<cursor>@<tmp>/other"}
        > fs_scan {"path": "<tmp>/other", "compact": true}
        > search_grep {"pattern": "there", "path": "<tmp>/other"}
        > search_grep {"pattern": "there", "path": "<tmp>/other", "mode": "files"}
        > git_status {"path": "<tmp>/other"}
        > git_diff {"path": "<tmp>/other/notes.txt"}
        > git_show {"rev": "HEAD~1", "path": "<tmp>/other"}
        > code_references {"target": "<tmp>/other/app/report.py#footer"}
        > code_dependencies {"path": "<tmp>/other/app"}
        ! echo 'def bad(:' > ../other/bad.py
        > code_diagnostics {"path": "<tmp>/other/bad.py"}
        > fs_undo {"transaction": "1@<tmp>/other"}
        > fs_undo
        > fs_undo
        > tool_run {"cmd": "echo made; touch made", "cwd": "<tmp>/other"}
        > tool_logs {"job": "1@<tmp>/other"}
        > tool_kill {"job": "1@<tmp>/other"}
        > tool_logs {"job": "1"}
        > fs_edit {"edits": [{"path": "notes.txt", "to": "<tmp>/other/moved.txt"}]}
    "##;
    two_worktrees().play(script).check("worktrees_rpc_tools");
}
