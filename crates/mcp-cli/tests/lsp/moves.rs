//! What moving a file does to its importers.

use testkit::{Project, json, skip_unless_installed};

use crate::{LONG_WAITS, MAIN, SHAPES, assert_has, edit, trusted};

#[test]
fn typescript_updates_the_imports_of_and_between_moved_files() {
    if skip_unless_installed(&["typescript-language-server", "--version"]) {
        return;
    }
    let files = [
        ("tsconfig.json", "{}"),
        (
            "a.ts",
            "import { b } from './b';\nimport { c } from './c';\nexport const a = b + c;\n",
        ),
        ("b.ts", "export const b = 1;\n"),
        ("c.ts", "export const c = 1;\n"),
        ("main.ts", "import { a } from './a';\n"),
        ("own.ts", "import { a } from './a';\n"),
    ];
    let project = trusted(&files, LONG_WAITS);
    let edits = json!([
        {"path": "a.ts", "to": "lib/a.ts"},
        {"path": "b.ts", "to": "lib/b.ts"},
        {"path": "own.ts", "old": "'./a'", "new": "'./lib/a.js'"},
    ]);
    let reply = edit(&mut project.agent("a"), edits).ok();
    assert!(
        reply.contains("imports updated by") && !reply.contains("not updated"),
        "{reply}"
    );
    assert_has(&project.read("lib/a.ts"), &["'./b'", "'../c'"]);
    assert_has(&project.read("main.ts"), &["'./lib/a'"]);
    assert_has(&project.read("own.ts"), &["'./lib/a.js'"]);
}

#[test]
fn importers_that_nothing_updated_are_listed() {
    let project =
        Project::with_files(&[("shapes.py", SHAPES), ("main.py", MAIN), ("fixed.py", MAIN)]);
    let edits = json!([
        {"path": "shapes.py", "to": "forms.py"},
        {"path": "fixed.py", "old": "shapes", "new": "forms"},
    ]);
    let reply = edit(&mut project.agent("a"), edits).ok();
    assert_has(
        &reply,
        &[
            "1 import not updated",
            "main.py:1 from shapes import Bag, Box",
        ],
    );
}

#[test]
fn each_import_of_one_importer_is_listed() {
    let user = "import m\n# from m\ndef f(user):\n    from m import a\n    return m.b(user)\n";
    let project = Project::with_files(&[("m.py", "a = b = 1\n"), ("u.py", user)]);
    let reply = edit(
        &mut project.agent("a"),
        json!([{"path": "m.py", "to": "n.py"}]),
    )
    .ok();
    assert_has(
        &reply,
        &[
            "2 imports not updated",
            "u.py:1 import m\nu.py:4 from m import a",
        ],
    );
}

#[test]
fn a_moved_files_own_imports_and_those_of_a_go_package_are_listed() {
    let project = Project::with_files(&[
        ("pkg/core.py", ""),
        ("pkg/mid.py", "from .lost import a\nfrom .core import b\n"),
        ("go.mod", "module m\n"),
        ("impl/i.go", "package impl\n"),
        ("main.go", "package main\nimport \"m/impl\"\n"),
    ]);
    let edits = json!([{"path": "pkg/mid.py", "to": "other/mid.py"}, {"path": "impl/i.go", "to": "real/i.go"}]);
    let reply = edit(&mut project.agent("a"), edits).ok();
    assert_has(
        &reply,
        &[
            "2 imports not updated",
            "main.go:2 import",
            "other/mid.py:2 from",
        ],
    );
}

#[test]
fn scripts_pages_and_mocks_that_name_a_moved_file_are_listed() {
    let project = Project::with_files(&[
        ("bin/common.sh", ""),
        ("bin/run.sh", "cd\n. \"$DIR/common.sh\"\n"),
        ("app.js", ""),
        (
            "index.html",
            "<title>My app</title>\n<script src=\"app.js\"></script>\n",
        ),
        ("app.test.js", "import './app.js'\njest.mock('./app.js')\n"),
        ("b.test.js", "jest.mock('./app.js')\n"),
    ]);
    let edits = json!([
        {"path": "bin/common.sh", "to": "lib/common.sh"},
        {"path": "app.js", "to": "js/app.js"},
        {"path": "app.test.js", "old": "import './", "new": "import './js/"},
    ]);
    let reply = edit(&mut project.agent("a"), edits).ok();
    assert_has(
        &reply,
        &[
            "4 imports not",
            "bin/run.sh:2",
            "index.html:2",
            "app.test.js:2",
            "b.test.js:1",
        ],
    );
}
