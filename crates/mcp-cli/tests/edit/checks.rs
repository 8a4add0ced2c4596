//! What the reply to an edit, and `diagnostics` after it, say about the result.

use testkit::{Project, Rpc, Value, json};

fn edit(rpc: &mut Rpc, arguments: Value) -> String {
    rpc.tool("edit", arguments).ok()
}

fn diagnostics(rpc: &mut Rpc, target: Option<&str>) -> String {
    rpc.tool("code", json!({"op": "diagnostics", "target": target}))
        .ok()
}

/// Leaves a merge in which `path` conflicts at the line that holds `VALUE`.
fn conflicted(path: &str, template: &str) -> Project {
    let project = Project::new();
    let commit = |value: &str| {
        project.write(path, template.replace("VALUE", value));
        project.commit(value);
    };
    commit("0");
    project.git(&["checkout", "-qb", "topic"]);
    commit("2");
    project.git(&["checkout", "-q", "-"]);
    commit("1");
    let merge = project.command("git").args(["merge", "topic"]).output();
    assert!(!merge.unwrap().status.success() && project.read(path).contains("<<<<<<<"));
    project
}

#[test]
fn a_gap_in_a_grammar_is_not_called_an_error() {
    let project = Project::new();
    let mut rpc = project.rpc();
    let known = "interface Source<out T> { next(): T }\n";
    assert_eq!(
        edit(&mut rpc, json!({"path": "a.ts", "new": known})),
        "a.ts created, 1 line"
    );
    assert!(diagnostics(&mut rpc, Some("a.ts")).starts_with("0 syntax errors"));

    let unknown = "struct A { a: u8 = 1 }\n";
    let doubt = "a.rs:1 possible syntax error: cannot parse `= 1`; the grammar may be at fault";
    assert!(edit(&mut rpc, json!({"path": "a.rs", "new": unknown})).ends_with(doubt));
    assert!(
        diagnostics(&mut rpc, Some("a.rs"))
            .starts_with(&format!("{doubt}\n1 possible syntax error in a.rs"))
    );
    assert_eq!(
        edit(&mut rpc, json!({"path": "a.rs", "old": "u8", "new": "u16"})),
        "a.rs:1 edited"
    );
}

#[test]
fn a_broken_data_file_is_reported() {
    for (path, text, old, new) in [
        ("a.json", "// Settings.\n{\"a\": 1, \"b\": 2}\n", "1,", "1"),
        ("a.yaml", "--- !tag\nb: [1, 2]\n", "2]", "2"),
        ("a.toml", "[package]\nname = \"x\"\n", "x\"", "x"),
    ] {
        let project = Project::with_files(&[(path, text)]);
        project.commit("first");
        let mut rpc = project.rpc();
        assert_eq!(
            diagnostics(&mut rpc, Some(path)),
            format!("0 syntax errors in {path}")
        );
        let error = format!("{path}:2 syntax error: ");
        let reply = edit(&mut rpc, json!({"path": path, "old": old, "new": new}));
        assert!(reply.contains(&format!("new errors:\n{error}")), "{reply}");
        for target in [None, Some("."), Some(path)] {
            assert!(diagnostics(&mut rpc, target).starts_with(&error));
        }
    }
}

#[test]
fn the_markers_that_remain_in_an_unmerged_file_are_named() {
    for path in ["CHANGES.md", "NEWS"] {
        let project = conflicted(path, "History\n=======\n\n- VALUE\n");
        let mut rpc = project.rpc();
        let reply = edit(
            &mut rpc,
            json!({"path": path, "old": "<<<<<<< HEAD\n- 1\n=======\n", "new": ""}),
        );
        assert!(
            reply.ends_with(&format!(
                "{path} still has 1 conflict marker: >>>>>>> at line 5"
            )),
            "{reply}"
        );
        for target in [None, Some("."), Some(path)] {
            let reply = diagnostics(&mut rpc, target);
            let expected = format!("{path}:5 conflict marker >>>>>>>\n1 conflict marker in {path}");
            assert!(reply.starts_with(&expected), "{reply}");
        }
        let reply = edit(
            &mut rpc,
            json!({"path": path, "old": ">>>>>>> topic\n", "new": ""}),
        );
        assert!(!reply.contains("marker"), "{reply}");
    }
}

#[test]
fn a_class_with_a_conflict_is_read_and_replaced_whole() {
    let project = conflicted(
        "a.py",
        "class A:\n    size = VALUE\n\n    def f(self):\n        pass\n\nb = 1\n",
    );
    let mut agent = project.agent("a");
    let shown = agent.tool("read", json!({"targets": ["a.py#A"]})).ok();
    assert!(
        shown.contains(">>>>>>> topic\n\n    def f(self):\n        pass"),
        "{shown}"
    );
    assert!(diagnostics(&mut agent, None).contains("\n3 conflict markers in a.py"));
    edit(
        &mut agent,
        json!({"path": "a.py#A", "new": "class A:\n    size = 3\n"}),
    );
    assert_eq!(project.read("a.py"), "class A:\n    size = 3\n\nb = 1\n");
}

#[test]
fn a_symbol_that_shares_a_conflict_with_another_is_not_replaced() {
    let text = "def f():\n<<<<<<< HEAD\n    return 1\ndef g(a):\n=======\n    return 2\ndef g(b):\n>>>>>>> topic\n    pass\n";
    let project = Project::with_files(&[("a.py", text)]);
    let refusal = project
        .rpc()
        .tool("edit", json!({"path": "a.py#f", "new": "def f(): pass"}))
        .err();
    assert!(refusal.contains("conflict"), "{refusal}");
    assert_eq!(project.read("a.py"), text);
}

#[test]
fn what_a_replaced_symbol_loses_is_named() {
    let python = "class A:\n    @property\n    @cache(1)\n    def f(self):\n        return 1\n";
    let overloaded = "function f(a: string): number;\nfunction f(a: number): number;\nfunction f(a: any) { return 1; }\n";
    #[rustfmt::skip]
    let cases = [
        ("a.py", python, "@cache(2)\ndef f(self):\n    return 2", Some("a.py#A.f: @property")),
        ("a.py", python, "@property\ndef g(self):\n    return 2", Some("a.py#A.f: @cache")),
        ("a.ts", "export function f() {}\n", "// No export.\nfunction f() {}", Some("a.ts#f: export")),
        ("a.ts", "export default function f() {}\n", "export const f = () => 1;", Some("a.ts#f: default")),
        ("a.ts", "export const f = () => 1;\n", "export function f() {}", None),
        ("a.rs", "#[cfg(test)]\npub fn f() {}\n", "fn f() {}", Some("a.rs#f: #[cfg], pub")),
        ("a.yaml", "f: !Sub a\n", "b", Some("a.yaml#f: !Sub")),
        ("a.rb", "private def f\nend\n", "def f\n  1\nend", Some("a.rb#f: private")),
        ("a.css", "f,\n.b { top: 0 }\n", "f { top: 1px }", Some("a.css#f: .b")),
        ("a.css", "f,\n.b { top: 0 }\n", "", Some("a.css#f: .b")),
        ("a.css", "f,\n.b { top: 0 }\n", "f, .b { top: 1px }", None),
        ("a.ts", overloaded, "function f(a: any) {}", Some("a.ts#f: 2 overload signatures")),
        ("a.ts", overloaded, &overloaded.replace('1', "2"), None),
    ];
    let project = Project::new();
    let mut agent = project.agent("a");
    for (path, before, new, loss) in cases {
        project.write(path, before);
        let target = format!("{path}#f");
        agent.tool("read", json!({"targets": [target]})).ok();
        let reply = edit(&mut agent, json!({"path": target, "new": new}));
        assert_eq!(
            reply.split_once("\nremoved from ").map(|it| it.1),
            loss,
            "{reply}"
        );
    }
    assert_eq!(project.read("a.ts"), overloaded.replace('1', "2"));
}

#[test]
fn files_that_nothing_can_check_are_named() {
    let project = Project::with_files(&[("a.pl", "")]);
    project.commit("first");
    project.write("a.pl", "def a(");
    let mut rpc = project.rpc();
    assert!(diagnostics(&mut rpc, None).ends_with("skipped 1 file in an unparsed language (a.pl)"));
    project.write("big.js", "a();".to_owned() + &" ".repeat(4 << 20));
    let reply = edit(
        &mut rpc,
        json!({"path": "big.js", "old": "a()", "new": "a("}),
    );
    assert!(
        reply.ends_with("not checked in 1 file too large to parse (big.js)"),
        "{reply}"
    );
    assert!(diagnostics(&mut rpc, Some("big.js")).contains("too large to parse"));
}
