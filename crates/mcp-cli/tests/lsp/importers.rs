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

#[test]
fn a_change_is_followed_through_signatures_aliases_and_variables() {
    if testkit::skip_unless_installed(&["typescript-language-server", "--version"]) {
        return;
    }
    #[rustfmt::skip]
    let files = [
        ("tsconfig.json", "{}"),
        ("a.ts", "export interface User { age: number }\nexport default function make(n: number) { return n }\n"),
        ("g.d.ts", "declare function track(n: number): void\n"),
        ("b.ts", "import make, { User } from './a'\nexport function save(u: User) {}\nexport const item = make(1 as any)\n"),
        ("index.ts", "export { default as build } from './a'\n"),
        ("u1.ts", "import { save } from './b'\nsave({ age: 1 })\n"),
        ("u2.ts", "import { item } from './b'\nexport const n: number = item\n"),
        ("u3.ts", "import { build } from './index'\nbuild(1)\n"),
        ("u4.ts", "track(1)\n"),
    ];
    let project = trusted(&files, LONG_WAITS);
    project.commit("first");
    let mut agent = project.agent("a");
    code(&mut agent, "diagnostics", "a.ts");
    let change = |path| json!({"path": path, "old": "number", "new": "string", "all": true});
    let after_edit = edit(&mut agent, json!([change("a.ts"), change("g.d.ts")])).ok();
    for reply in [after_edit, code(&mut agent, "diagnostics", "")] {
        assert_has(&reply, &["u1.ts:2", "u2.ts:2", "u3.ts:2", "u4.ts:1"]);
    }
}

#[test]
fn a_go_packages_importers_are_checked_when_one_of_its_files_goes() {
    if testkit::skip_unless_installed(&["gopls", "version"]) {
        return;
    }
    let files = [
        ("go.mod", "module m\ngo 1.19\n"),
        ("lib/a.go", "package lib\n"),
        ("lib/h.go", "package lib\nfunc Help() {}\n"),
        (
            "main.go",
            "package main\nimport \"m/lib\"\nfunc main() { lib.Help() }\n",
        ),
    ];
    let project = trusted(&files, LONG_WAITS);
    project.commit("first");
    std::fs::remove_file(project.path("lib/h.go")).unwrap();
    assert_has(
        &code(&mut project.agent("a"), "diagnostics", ""),
        &["main.go:3 error"],
    );
}
