//! Errors that a change causes in other files.

use testkit::json;

use crate::{LONG_WAITS, assert_has, code, edit, trusted};

const FILES: [(&str, &str); 4] = [
    ("shop/__init__.py", "from .prices import total as total\n"),
    (
        "shop/prices.py",
        "def total(a: int) -> int:\n    return a\n",
    ),
    (
        "main.py",
        "from shop import total\nold: int = ''\ntotal(1)\n",
    ),
    ("apart.py", "wrong: int = ''\n"),
];

#[test]
fn a_changed_signature_shows_its_broken_callers_but_not_their_older_errors() {
    let project = trusted(&FILES, LONG_WAITS);
    project.commit("first");
    let mut agent = project.agent("a");
    code(&mut agent, "diagnostics", "shop/prices.py");
    let change = |old, new| json!([{"path": "shop/prices.py", "old": old, "new": new}]);
    let reply = edit(&mut agent, change("return a", "return a + 1")).ok();
    assert_has(
        &reply,
        &["no new errors in the edited files or 2 importers"],
    );

    let after_edit = edit(&mut agent, change("a: int", "a: int, b: int")).ok();
    let changed = code(&mut agent, "diagnostics", "");
    assert_has(
        &changed,
        &[
            "1 error in 2 importers",
            "besides 1 that the changes did not cause",
        ],
    );
    for reply in [after_edit, changed] {
        assert!(
            reply.contains("main.py:3") && !reply.contains("main.py:2"),
            "{reply}"
        );
        assert!(!reply.contains("apart.py"), "{reply}");
    }
}

#[test]
fn a_deleted_file_breaks_its_importers_and_unchecked_ones_are_named() {
    let project = trusted(&FILES, LONG_WAITS);
    project.commit("first");
    std::fs::remove_file(project.path("shop/prices.py")).unwrap();
    let mut agent = project.agent("a");
    assert_has(
        &code(&mut agent, "diagnostics", ""),
        &["shop/__init__.py:1 error"],
    );

    project.configure("[lsp]\nenabled = false\n");
    assert_has(
        &code(&mut agent, "diagnostics", ""),
        &["1 deleted file; skipped 2 importers", "shop/__init__.py"],
    );
}

#[test]
fn a_changed_script_without_an_extension_is_checked() {
    let project = trusted(&[("README", "(\n")], LONG_WAITS);
    project.write("bin/tool", "#!/usr/bin/env python3\nprint(\n");
    project.commit("first");
    project.write("bin/tool", "#!/usr/bin/env python3\n\nprint(\n");
    project.write("README", "((\n");
    let reply = code(&mut project.agent("a"), "diagnostics", "");
    assert!(
        reply.starts_with("bin/tool:3") && !reply.contains("README"),
        "{reply}"
    );
}

#[test]
fn an_error_far_from_a_deleted_file_is_not_taken_for_an_older_one() {
    let files = [
        ("pyrightconfig.json", "{}"),
        ("low.py", "def deep(): ...\n"),
        ("middle.py", "from low import *\n"),
        ("top.py", "import os\nfrom middle import deep\n"),
    ];
    let project = trusted(&files, LONG_WAITS);
    project.commit("first");
    std::fs::remove_file(project.path("low.py")).unwrap();
    let reply = project
        .agent("a")
        .tool("code", json!({"op": "diagnostics"}))
        .ok();
    assert!(
        reply.contains("top.py:2") && !reply.contains("did not cause"),
        "{reply}"
    );
}
