//! The `grep` tool.

use crate::fixture::{shop, shop_with_history, with_bulk};

#[test]
fn modes_and_flags() {
    let script = r##"
        > grep {"pattern": "total"}
        > grep {"pattern": "total", "mode": "files"}
        > grep {"pattern": "total", "mode": "count"}
        > grep {"pattern": "discount"}
        > grep {"pattern": "fn new"}
        > grep {"pattern": "PRICES", "ignore_case": true}
        > grep {"pattern": "Self(", "fixed": true}
        > grep {"pattern": "cent", "word": true}
        > grep {"pattern": "two\\nthree", "multiline": true}
        > grep {"pattern": "MAX_ITEMS", "context": 1}
        > grep {"pattern": "two|four", "path": "notes.txt", "context": 2}
        > grep {"pattern": "three", "before": 2, "after": 1}
        > grep {"pattern": "MAX_ITEMS|stock\\b", "body": true}
        # Callers
        > grep {"pattern": "total / 10", "callers": true}
        > grep {"pattern": "self.stock", "callers": true, "body": true}
        > grep {"pattern": "Sells", "callers": true}
        > grep {"pattern": "three", "callers": true}
        > grep {"pattern": "zzzz", "callers": true}
        > grep {"pattern": "total", "callers": true, "mode": "files"}
        # Patterns that are forgiven
        > grep {"pattern": "discount(sum"}
        > grep {"pattern": "one\\ntwo"}
    "##;
    shop().play(script).check("grep_modes");
}

#[test]
fn scopes() {
    let script = r##"
        > grep {"pattern": "total", "path": "app"}
        > grep {"pattern": "total", "path": "build"}
        > grep {"pattern": "total", "path": "src/lib.rs"}
        > grep {"pattern": "total", "path": "src/c*.rs"}
        > grep {"pattern": "total", "path": "**/*.py", "glob": "!tests/**", "mode": "files"}
        > grep {"pattern": "total", "glob": ["*.md", "lib.rs"]}
        > grep {"pattern": "total", "type": "py", "mode": "files"}
        > grep {"pattern": "total", "type": "rs", "mode": "count"}
        > grep {"pattern": "total", "path": "", "glob": "", "type": "", "mode": "count"}
        # Parts of files, revisions and logs
        > grep {"pattern": "items", "path": "src/cart.rs#Cart.add"}
        > grep {"pattern": "items", "path": "src/cart.rs:10-20", "mode": "count"}
        > grep {"pattern": "items", "path": "src/cart.rs:25-", "mode": "files"}
        > grep {"pattern": "zzzz", "path": "src/cart.rs#Cart.add"}
        > grep {"pattern": "000", "path": "src/price.rs@HEAD~3", "callers": true}
        > run {"cmd": "seq 12"}
        > grep {"pattern": "1", "path": "log:1"}
        > grep {"pattern": "1", "path": "log:1:2-11", "limit": 1}
        # No hits
        > grep {"pattern": "zzzz"}
        > grep {"pattern": "zzzz", "path": "notes.txt"}
        > grep {"pattern": "DISCOUNT"}
        > grep {"pattern": "two\\|three"}
        > grep {"pattern": "total", "glob": "cart/*.rs"}
        > grep {"pattern": "total", "type": "go"}
        # Files that are left out
        ! printf 'tea\000' > tea.bin; printf 'caf\351\n' > latin.txt; echo 'café' > utf8.txt; echo tea > id_rsa
        > grep {"pattern": "Sells tea"}
        > grep {"pattern": "café"}
        > grep {"pattern": "thé"}
        > grep {"pattern": "caf"}
        > grep {"pattern": "tea", "path": "tea.bin"}
        # Errors
        > grep {"pattern": "a", "path": "scr"}
        > grep {"pattern": "a", "path": "../home"}
        > grep {"pattern": "a", "path": ".env"}
        > grep {"pattern": "a", "path": "#total"}
        > grep {"pattern": "a", "path": "*.rs", "glob": "*.py"}
        > grep {"pattern": "a", "path": "src/cart.rs#nope"}
        > grep {"pattern": "a", "path": "log:1#name"}
        > grep {"pattern": "a", "glob": "[a"}
        > grep {"pattern": "a", "type": "no-such"}
    "##;
    shop_with_history().play(script).check("grep_scopes");
}

#[test]
fn cut_replies() {
    let script = r##"
        > grep {"pattern": "discount", "max": 80}
        > grep {"pattern": "discount", "max": 80, "skip": 5}
        > grep {"pattern": "discount", "skip": 22}
        > grep {"pattern": "discount", "skip": 99}
        > grep {"pattern": "discount", "limit": 2}
        > grep {"pattern": "restock", "limit": 0}
        > grep {"pattern": "handle", "mode": "files", "max": 40}
        > grep {"pattern": "handle", "mode": "files", "skip": 5, "limit": 2}
        > grep {"pattern": "handle", "mode": "files", "skip": 12}
        > grep {"pattern": "handle", "mode": "files", "skip": 99}
        > grep {"pattern": "word100 "}
        > grep {"pattern": "^last", "context": 1}
        > grep {"pattern": "row 100", "context": 50, "max": 50}
        > grep {"pattern": "doubled \\+", "body": true, "max": 100}
        > grep {"pattern": "items.insert", "body": true, "max": 40}
        > grep {"pattern": "return event", "callers": true, "max": 500}
        > grep {"pattern": "total / 10", "callers": true, "max": 200}
        ! seq 3000 > numbers.txt
        >~ grep {"pattern": "\\d", "path": "numbers.txt"}
    "##;
    with_bulk(shop()).play(script).check("grep_cut");
}
