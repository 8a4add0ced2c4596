//! The `git` tool.

use crate::fixture::{shop, shop_with_history, with_bulk};
use crate::transcript::Transcript;

/// The project with a staged, an unstaged, a renamed, a deleted and an untracked file.
pub fn dirty_shop() -> Transcript {
    shop_with_history().prepare(
        "
        sed 's/99/50/; s/discount(sum)/discount(sum) + 1/' src/cart.rs > new && mv new src/cart.rs
        echo seven >> notes.txt && git add notes.txt
        git mv README.md GUIDE.md
        rm tests/test_store.py
        echo fresh > fresh.txt
        ",
    )
}

#[test]
fn status() {
    let script = r##"
        > git {"op": "status"}
        > git {"op": "status", "path": "src", "rev": "HEAD", "find": ""}
        > git {"op": "status", "path": "app"}
        > git {"op": "status", "path": "**/*.md"}
        > git {"op": "status", "path": "app/*.py"}
        > git {"op": "status", "path": "*.zig"}
        # Crowded folders
        ! mkdir many; for n in $(seq 45); do echo $n > many/file-$n.txt; done
        > git {"op": "status"}
        > git {"op": "status", "path": "many", "max": 40}
        > git {"op": "status", "path": "many", "skip": 42}
        > git {"op": "status", "limit": 2}
        ! rm -r many; commit 'Change much'
        # Upstreams
        ! git branch base; git branch -q -u base
        > git {"op": "status"}
        ! git branch -f base HEAD~2
        > git {"op": "status"}
        ! git checkout -q base; git branch -q -u main
        > git {"op": "status"}
        ! echo other >> notes.txt; commit Diverge
        > git {"op": "status"}
        # A conflict, and the merge that ends it
        ! git merge main > /dev/null; true
        > git {"op": "status"}
        ! git checkout -q --theirs notes.txt; commit Merge
        > git {"op": "show", "path": "notes.txt"}
        ! git branch -q -D main
        > git {"op": "status"}
        ! git checkout -q --detach v1
        > git {"op": "status"}
    "##;
    dirty_shop().play(script).check("git_status");
}

#[test]
fn diff_and_show() {
    let script = r##"
        > git {"op": "diff"}
        > git {"op": "diff", "rev": "staged"}
        > git {"op": "diff", "staged": true, "path": "src"}
        > git {"op": "diff", "path": "app"}
        > git {"op": "diff", "path": "src/cart.rs:1-10"}
        > git {"op": "diff", "path": "src/cart.rs#Cart.total"}
        > git {"op": "diff", "path": "#MAX_ITEMS"}
        > git {"op": "diff", "rev": "*.txt"}
        > git {"op": "diff", "path": "src/lib.rs@v1"}
        > git {"op": "diff", "rev": "HEAD~3..HEAD~1"}
        > git {"op": "diff", "rev": "v1...main", "path": "notes.txt"}
        > git {"op": "show"}
        > git {"op": "show", "rev": "v1"}
        > git {"op": "show", "rev": "v1", "path": "notes.txt"}
        > git {"op": "show", "rev": "v1", "path": "src/price.rs#discount"}
        # Files with no patch
        ! commit 'Change much'; printf '\000\001\002' > a.bin; chmod +x notes.txt; echo key > id_rsa; printf 'caf\351' > latin.txt
        > git {"op": "diff"}
    "##;
    dirty_shop().play(script).check("git_diff");
}

#[test]
fn log_and_blame() {
    let script = r##"
        > git {"op": "log"}
        > git {"op": "log", "limit": 1}
        > git {"op": "log", "limit": 0}
        > git {"op": "log", "limit": 2, "skip": 1}
        > git {"op": "log", "skip": 9}
        > git {"op": "log", "rev": "v1..HEAD"}
        > git {"op": "log", "rev": "HEAD..v1"}
        > git {"op": "log", "path": "older.txt"}
        > git {"op": "log", "path": "**/*.rs"}
        > git {"op": "log", "path": "*.zig"}
        > git {"op": "log", "path": "fresh.txt"}
        > git {"op": "log", "path": "src/price.rs:1-3"}
        > git {"op": "log", "path": "src/price.rs:1-3", "rev": "v1..HEAD"}
        > git {"op": "log", "rev": "#discount"}
        > git {"op": "log", "find": "refund"}
        > git {"op": "log", "find": "zzzz", "path": "src"}
        > git {"op": "blame", "path": "notes.txt"}
        > git {"op": "blame", "path": "notes.txt", "skip": 1}
        > git {"op": "blame", "path": "src/price.rs"}
        > git {"op": "blame", "path": "src/price.rs#discount"}
        > git {"op": "blame", "path": "notes.txt@v1:2-3"}
        > git {"op": "blame", "path": "app/__init__.py"}
        > git {"op": "blame", "path": "fresh.txt"}
    "##;
    dirty_shop().play(script).check("git_history");
}

#[test]
fn cut_replies() {
    let script = r##"
        > git {"op": "diff", "max": 250}
        > git {"op": "diff", "max": 50}
        > git {"op": "diff", "max": 150, "skip": 15}
        > git {"op": "diff", "path": "bulk/rows.txt", "max": 40}
        > git {"op": "diff", "path": "bulk/rows.txt", "skip": 195}
        > git {"op": "diff", "path": "bulk/wide.txt", "max": 100}
        ! commit "$(seq -s ' ' 100)" -m "$(seq 100)"
        > git {"op": "show", "path": "bulk/handlers/h10.py", "max": 60}
        > git {"op": "show", "path": "bulk/handlers/h10.py", "skip": 1}
        > git {"op": "log", "max": 100}
        # Lock files give way to source, and a hunk names three symbols at most
        ! seq 30 > a.lock; sed '1,24s/doubled/twice/' bulk/steps.rs > new; mv new bulk/steps.rs
        > git {"op": "diff", "max": 250}
    "##;
    with_bulk(shop_with_history()).play(script).check("git_cut");
}

#[test]
fn errors() {
    let script = r##"
        > git {"op": "status", "rev": "v1"}
        > git {"op": "status", "path": "notes.txt:1"}
        > git {"op": "status", "find": "a"}
        > git {"op": "status", "path": "scr"}
        > git {"op": "status", "path": "../home"}
        > git {"op": "log", "staged": true}
        > git {"op": "log", "rev": "nope"}
        > git {"op": "log", "rev": "--all"}
        > git {"op": "log", "path": "note.txt"}
        > git {"op": "log", "path": "note.txt", "rev": "v1..HEAD"}
        > git {"op": "log", "path": "changes:"}
        > git {"op": "log", "path": "*.rs@v1"}
        > git {"op": "log", "path": "[a"}
        > git {"op": "log", "path": "notes.txt@v1", "rev": "HEAD"}
        > git {"op": "log", "path": "#total"}
        > git {"op": "log", "path": "#handle"}
        > git {"op": "log", "path": "#discont"}
        > git {"op": "diff", "staged": true, "path": "src/cart.rs#Cart.add"}
        > git {"op": "diff", "path": "note.txt"}
        > git {"op": "show", "rev": "v1:notes.txt"}
        > git {"op": "blame"}
        > git {"op": "blame", "path": "*.rs"}
        > git {"op": "blame", "path": "src"}
        > git {"op": "blame", "path": ".env"}
        > git {"op": "blame", "path": "note.txt"}
        > git {"op": "blame", "path": "notes.txt:50-60"}
        > git {"op": "blame", "path": "src/cart.rs#nope"}
    "##;
    let transcript = with_bulk(shop_with_history());
    transcript.play(script).check("git_errors");
}

#[test]
fn kinds_of_repository() {
    let script = r##"
        > git {"op": "status"}
        > read {"targets": ["notes.txt@HEAD"]}
        rpc git.status
        ! git init -q -b main
        > git {"op": "status"}
        > git {"op": "log"}
        > git {"op": "show"}
        rpc git.status {"path": "src"}
        # A repository inside the project
        ! commit First; git init -q -b trunk inner; cd inner; echo a > a.txt; commit Inner; echo b >> a.txt
        > git {"op": "status"}
        > git {"op": "status", "path": "inner/a.txt"}
        > git {"op": "log", "path": "inner/a.txt", "rev": "nope"}
        ! printf '[submodule "inner"]\npath = inner\nurl = ./inner\n' > .gitmodules; commit Submodule
        > git {"op": "status", "path": "*.txt"}
        > git {"op": "diff", "path": "inner/*.txt"}
        # A filter waits for trust
        ! git config filter.upper.clean 'tr a-z A-Z'; echo 'notes.txt filter=upper' > .gitattributes; touch -t 202001010000 notes.txt
        > git {"op": "status", "path": "notes.txt"}
        rpc git.status {"path": "notes.txt"}
        ! echo six >> notes.txt
        > git {"op": "diff", "path": "notes.txt"}
        rpc git.diff {"path": "notes.txt"}
    "##;
    shop().play(script).check("git_repositories");
}
