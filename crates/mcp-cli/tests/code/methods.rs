//! The `code.*` methods.

use testkit::json;

use crate::project;

#[test]
fn an_outline_is_flat_and_includes_attributes() {
    let project = project();
    let reply = project
        .rpc()
        .call("code.outline", json!({ "path": "src/parser.rs" }));
    let expected = json!([
        { "name": "Parser", "kind": "struct", "start_line": 4, "end_line": 4 },
        { "name": "Parser", "kind": "impl", "start_line": 6, "end_line": 13 },
        { "name": "next", "kind": "method", "start_line": 8, "end_line": 12, "parent": "Parser" },
    ]);
    assert_eq!(reply["symbols"], expected);
}

#[test]
fn a_file_without_symbols_gets_the_reason() {
    let project = project();
    project.write(".env.py", "def secret(): pass\n");
    project.write("huge.js", " ".repeat(5 << 20));
    let mut rpc = project.rpc();
    for (path, kind) in [
        ("script.pl", "unsupported"),
        ("gone.rs", "not_found"),
        (".env.py", "denied"),
        ("huge.js", "too_large"),
    ] {
        assert_eq!(
            rpc.fail("code.outline", json!({ "path": path })).kind,
            kind,
            "{path}"
        );
    }
    assert_eq!(
        rpc.call("code.definitions", json!({ "name": "secret" }))["total"],
        0
    );
}

#[test]
fn other_encodings_have_the_same_outline() {
    let project = project();
    let text = "\u{feff}# é\r\ndef first():\r\n    pass\r\n";
    project.write(
        "wide.py",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    project.write("latin.py", b"# \xe9\ndef first():\n    pass\n");
    let found = project
        .rpc()
        .call("code.definitions", json!({ "name": "first" }));
    let at = |path| json!({ "path": path, "name": "first", "kind": "function", "start_line": 2, "end_line": 3 });
    assert_eq!(found["definitions"], json!([at("latin.py"), at("wide.py")]));
}

#[test]
fn fold_opens_what_was_asked_for() {
    let project = project();
    let mut rpc = project.rpc();
    let mut folded = |open| {
        rpc.call(
            "code.fold",
            json!({ "path": "src/parser.rs", "open": open }),
        )["content"]
            .to_string()
    };
    assert!(folded(json!([])).contains(r"pub fn next(&self) -> u8 {\n… 10-13\n"));
    assert!(folded(json!(["Parser::next"])).contains("trimmed.len()"));
    let unknown = rpc.fail(
        "code.fold",
        json!({ "path": "src/parser.rs", "open": ["nxet"] }),
    );
    assert!(
        unknown.message.contains("Nearest: #Parser.next"),
        "{unknown:?}"
    );
}

#[test]
fn definitions_page_and_follow_every_write() {
    let project = project();
    let mut rpc = project.indexed();
    let second = rpc.call("code.definitions", json!({ "name": "next", "skip": 1 }));
    assert_eq!(
        (&second["definitions"][0]["path"], &second["total"]),
        (&json!("tests/walk.py"), &json!(2))
    );
    for round in 0..20 {
        project.write(
            "moving.go",
            format!(
                "package a{}\nfunc name{}() {{}}\n",
                "\n".repeat(round),
                round % 2
            ),
        );
        let found = rpc.call(
            "code.definitions",
            json!({ "name": format!("name{}", round % 2) }),
        );
        assert_eq!(found["definitions"][0]["start_line"], round + 2);
        let gone = rpc.call(
            "code.definitions",
            json!({ "name": format!("name{}", 1 - round % 2) }),
        );
        assert_eq!(
            (&gone["total"], &gone["nearest"]),
            (&json!(0), &json!([format!("name{}", round % 2)]))
        );
    }
}

#[test]
fn outlines_are_kept_across_restarts() {
    let project = project();
    project.write("long.py", "def repeated(): pass\n".repeat(200));
    for source in ["parsed", "from_disk"] {
        let mut rpc = project.rpc();
        rpc.call("code.outline", json!({ "path": "long.py" }));
        assert_eq!(rpc.call("daemon.status", json!({}))["outlines"][source], 1);
        project.stop();
    }
}

#[test]
fn references_say_that_they_are_not_precise() {
    let project = project();
    let reply = project.rpc().call(
        "code.references",
        json!({ "target": "src/text.rs#trim", "skip": 1 }),
    );
    let call = json!({ "path": "src/parser.rs", "line": 10, "text": "        let trimmed = trim(\"next\");", "within": "Parser.next" });
    assert_eq!(
        (&reply["references"], &reply["precise"]),
        (&json!([call]), &json!(false))
    );
}

#[test]
fn reverse_edges_still_point_from_the_importer() {
    let project = project();
    let reply = project.rpc().call(
        "code.dependencies",
        json!({ "path": "src/text.rs", "reverse": true }),
    );
    let edge = |from| json!({ "from": from, "to": "src/text.rs" });
    assert_eq!(
        reply["edges"],
        json!([edge("src/lib.rs"), edge("src/parser.rs")])
    );
}
