//! Lines that are not valid requests.

use testkit::{Bridge, Project, Value, json};

use crate::read;

/// Returns everything that the bridge sends in answer to `line`.
fn answers(bridge: &mut Bridge, line: &[u8]) -> Vec<Value> {
    bridge.write_line(line);
    bridge.request("ping", json!({}));
    std::mem::take(&mut bridge.others)
}

#[test]
fn a_request_that_cannot_be_parsed_gets_an_error_for_its_id() {
    let project = Project::with_files(&[("a.txt", "alpha\n")]);
    let mut bridge = project.bridge(&[]);
    let nested = "[".repeat(130) + &"]".repeat(130);
    let huge = format!("\"{}\"", "x".repeat(65 << 20));
    let values: [&[u8]; 9] = [
        br#""\ud83d""#,
        b"1e999",
        nested.as_bytes(),
        b"[1, 2",
        b"NaN",
        br#""5" wide""#,
        b"\"a\ttab\"",
        b"\"\xff\"",
        huge.as_bytes(),
    ];
    for value in values {
        let method = br#""method":"tools/call","params":{"name":"edit","arguments":{"id":3,"path":"b.txt","new":"#;
        for (start, end, id) in [
            (r#"{"jsonrpc":"2.0","id":"first","#, "}}}", json!("first")),
            ("{", r#"}},"jsonrpc":"2.0","id":900}"#, json!(900)),
        ] {
            let line = [start.as_bytes(), method, value, end.as_bytes()].concat();
            let answers = answers(&mut bridge, &line);
            assert!(
                matches!(&answers[..], [only] if only["id"] == id && only["error"]["code"].is_i64()),
                "{}: {answers:?}",
                value[..3].escape_ascii()
            );
        }
    }
    assert!(read(&mut bridge, "a.txt").contains("alpha") && !project.path("b.txt").exists());
}

#[test]
fn every_other_bad_line_gets_one_error_unless_nobody_awaits_it() {
    let project = Project::new();
    let mut bridge = project.bridge(&[]);
    let error = |id: Value, code: i64| vec![(id, json!(code))];
    for (line, expected) in [
        ("not json", error(Value::Null, -32700)),
        (
            r#"{"jsonrpc":"2.0","id":70,"method":"ping""#,
            error(json!(70), -32700),
        ),
        (r#"{"id":71,"method":"ping"}"#, error(json!(71), -32600)),
        (r#"{"jsonrpc":"2.0","id":72}"#, error(json!(72), -32600)),
        (
            r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#,
            error(json!(1.5), -32600),
        ),
        (
            r#"[{"jsonrpc":"2.0","id":73,"method":"ping"}]"#,
            error(json!(73), -32600),
        ),
        (
            r#"{"jsonrpc":"2.0","method":"notifications/progress","params":1e999}"#,
            vec![],
        ),
        (
            r#"{"jsonrpc":"2.0","method":"$/other","params":[1]}"#,
            vec![],
        ),
        (
            r#"{"jsonrpc":"2.0","id":null,"error":{"code":1e999}}"#,
            vec![],
        ),
        (" \r", vec![]),
    ] {
        let answers = answers(&mut bridge, line.as_bytes()).into_iter();
        let got = answers.map(|it| (it["id"].clone(), it["error"]["code"].clone()));
        assert_eq!(Vec::from_iter(got), expected, "{line}");
    }
}
