//! Insertions beside a symbol, some lines or a file's ends.

use testkit::{Project, json};

#[test]
fn new_text_takes_the_place_indentation_and_spacing_of_its_neighbour() {
    let class = "class A:\n    def f(self):\n        pass\n\n    # About g.\n    @cached\n    def g(self):\n        pass\n";
    let method = "def h(self):\n    return 1";
    let between = class.replace(
        "    # About",
        "    def h(self):\n        return 1\n\n    # About",
    );
    let top = "import os\n\n\ndef f():\n    pass\n";
    #[rustfmt::skip]
    let cases = [
        ("a.py", class, "#A.g", "before", method, between.clone()),
        ("a.py", class, "#A.f", "after", "\n    def h(self):\n        return 1\n\n", between),
        ("a.py", class, "#A.g", "after", method, format!("{class}\n    def h(self):\n        return 1\n")),
        ("a.py", top, "#f", "after", "def g():\n    pass\n", format!("{top}\n\ndef g():\n    pass\n")),
        ("a.sql", "CREATE TABLE z (\n    a int\n  , b int\n);\n", "#a", "after", "n int", "CREATE TABLE z (\n    a int\n  , n int\n  , b int\n);\n".into()),
        ("a.sql", "CREATE TABLE z (\n    a int\n  , b int\n);\n", "#a", "before", "n int -- note", "CREATE TABLE z (\n    n int, -- note\n    a int\n  , b int\n);\n".into()),
        ("a.py", "class A:\n    a = 1,\n    b = 2\n", "#b", "after", "c = 3", "class A:\n    a = 1,\n    b = 2\n    c = 3\n".into()),
        ("a.zig", "const A = struct {\n    a: u8,\n};\n", "#a", "after", "fn g() void {}", "const A = struct {\n    a: u8,\n    fn g() void {}\n};\n".into()),
        ("a.rs", "const A: u8 = 1;\n\nfn f() {}\n", "#A", "after", "const B: u8 = 2;", "const A: u8 = 1;\nconst B: u8 = 2;\n\nfn f() {}\n".into()),
        ("a.rs", "enum E {\n    A, // first\n}\n", "#E.A", "after", "B,", "enum E {\n    A, // first\n    B,\n}\n".into()),
        ("a.md", "# One\ntext\n\n# Two\ntext\n", "#Two", "before", "# Mid\nmore", "# One\ntext\n\n# Mid\nmore\n\n# Two\ntext\n".into()),
        ("a.txt", "1\n2\n3\n", ":2", "before", "x", "1\nx\n2\n3\n".into()),
        ("a.txt", "1\n2\n3\n", ":1-2", "after", "x\n", "1\n2\nx\n3\n".into()),
        ("a.txt", "1\r\n2\r\n", ":1", "after", "x\ny", "1\r\nx\r\ny\r\n2\r\n".into()),
        ("a.txt", "1\r\n2", "", "after", "x\n", "1\r\n2\r\nx".into()),
        ("a.txt", "\u{feff}1\n", "", "before", "x", "\u{feff}x\n1\n".into()),
        ("a.txt", "", "", "after", "x", "x\n".into()),
    ];
    for (name, text, part, side, new, expected) in cases {
        let project = Project::with_files(&[(name, text)]);
        let mut agent = project.agent("a");
        let item = json!({"path": format!("{name}{part}"), "insert": side, "new": new});
        agent.tool("edit", json!({"edits": [item]})).ok();
        assert_eq!(project.read(name), expected, "{item}");
        agent.tool("edit", json!({"undo": true})).ok();
        assert_eq!(project.read(name), text);
    }
}

#[test]
fn insertions_and_replacements_all_refer_to_the_text_before_the_call() {
    let project = Project::with_files(&[("a.txt", "1\n2\n3\n")]);
    let edits = json!([
        {"path": "a.txt:2", "insert": "before", "new": "before 2"},
        {"path": "a.txt:2", "new": "two"},
        {"path": "a.txt:1", "insert": "after", "new": "after 1"},
        {"path": "a.txt:1", "insert": "after", "new": "again after 1"},
        {"path": "a.txt:2", "insert": "after", "new": "after 2"},
    ]);
    project.rpc().call("fs.edit", json!({"edits": edits}));
    assert_eq!(
        project.read("a.txt"),
        "1\nafter 1\nagain after 1\nbefore 2\ntwo\nafter 2\n3\n"
    );
}

#[test]
fn an_insertion_whose_place_is_in_doubt_is_refused() {
    let one_line = "class A { f() {} g() {} }\n";
    let project = Project::with_files(&[("a.js", one_line), ("a.txt", "1\n2\n3\n")]);
    let mut agent = project.agent("a");
    agent.tool("read", json!({"targets": "a.txt"})).ok();
    project.write("a.txt", "0\n1\n2\n3\n");
    for (item, cause) in [
        (
            json!({"path": "a.js#A.f", "insert": "after", "new": "h() {}"}),
            "shares its line",
        ),
        (
            json!({"path": "a.txt:2", "insert": "after", "new": "x"}),
            "changed since",
        ),
        (
            json!({"path": "a.txt", "insert": "after", "old": "1", "new": "x"}),
            "takes only",
        ),
        (
            json!({"path": "a.txt", "insert": "above", "new": "x"}),
            "before, after",
        ),
        (
            json!({"path": "absent.txt", "insert": "after", "new": "x"}),
            "does not exist",
        ),
    ] {
        let error = agent.tool("edit", json!({"edits": [item]})).err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(
        [project.read("a.js"), project.read("a.txt")],
        [one_line, "0\n1\n2\n3\n"]
    );
}
