//! Real tools under the default sandbox. Each must run, and each failure must be in the reply.

use testkit::Project;

use crate::run;

#[track_caller]
fn assert_reply(files: &[(&str, &str)], script: &str, start: &str, also: &[&str]) {
    let reply = run(&Project::with_files(files), script);
    assert!(
        reply.starts_with(start) && also.iter().all(|part| reply.contains(part)),
        "{reply}"
    );
}

const MANIFEST: (&str, &str) = (
    "Cargo.toml",
    "[package]\nname = \"shop\"\nedition = \"2021\"\n",
);

#[test]
fn cargo_test() {
    let source = "#[test] fn good() { println!(\"passed\") }\n#[test] fn sums() { assert_eq!(1 + 1, 3, \"off\") }\n";
    let start = "exit 101\n";
    assert_reply(
        &[MANIFEST, ("src/lib.rs", source)],
        "cargo test",
        start,
        &[
            "test sums ... FAILED",
            "panicked at src/lib.rs:2:",
            "failed: off",
            "1 passed; 1 failed",
        ],
    );
}

#[test]
fn a_build_that_dies_before_any_test() {
    let source = "#[test] fn good() { missing(); absent() }\n";
    assert_reply(
        &[MANIFEST, ("src/lib.rs", source)],
        "cargo test",
        "exit 101\n",
        &["error[E0425]", "src/lib.rs:1:21"],
    );
}

#[test]
fn pytest() {
    let source = "def test_good(tmp_path):\n    (tmp_path / 'a').touch()\ndef test_sums():\n    assert 1 + 1 == 3\n";
    let facts = [
        "test_sums",
        "test_a.py:4",
        "assert (1 + 1) == 3",
        "1 failed, 1 passed",
    ];
    assert_reply(&[("test_a.py", source)], "pytest", "exit 1\n", &facts);
}

#[test]
fn npm_test() {
    let source = "const test = require('node:test');\ntest('good', () => {});\ntest('sums', () => { throw Error('off') });\n";
    let package = r#"{"scripts": {"test": "node --test --test-reporter=tap"}}"#;
    assert_reply(
        &[("package.json", package), ("a.test.js", source)],
        "npm test",
        "exit 1\n",
        &["not ok 2 - sums", "a.test.js:3", "off"],
    );
}

#[test]
fn go_test() {
    let source = "package shop\nimport \"testing\"\nfunc TestSums(t *testing.T) { t.TempDir(); t.Error(\"off\") }\n";
    let files = [("go.mod", "module shop\n"), ("a_test.go", source)];
    assert_reply(
        &files,
        "go test -vet=off -gcflags=all=-N",
        "exit 1\n",
        &["TestSums", "a_test.go:3: off"],
    );
}

#[test]
fn git_commit() {
    let project = Project::with_files(&[("file", "1")]);
    project.commit("first");
    assert!(
        run(&project, "echo 2 >file; git commit -qam second").starts_with("exit 0\nchanged: file")
    );
    assert_eq!(project.git(&["log", "--format=%s"]), "second\nfirst\n");
}
