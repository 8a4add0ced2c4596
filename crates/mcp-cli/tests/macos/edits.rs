//! An entry has one draft, whatever its spellings, and a move may change only its case.

use testkit::{Value, json};

use crate::Mac;

/// Makes each call on a fresh `a.ts`, and checks the files after it and after its undo.
fn check(cases: &[(Value, &str)]) {
    let Some(mac) = Mac::new(&[("a.ts", "old")]) else {
        return;
    };
    let mut agent = mac.project.agent("agent");
    for (call, expected) in cases {
        agent.tool("edit", call.clone()).ok();
        assert_eq!(mac.files(), *expected, "{call}");
        agent.tool("edit", json!({"undo": true})).ok();
        assert_eq!(mac.files(), "a.ts=old\n", "undo of {call}");
    }
}

fn patch(body: &str) -> Value {
    json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch")})
}

#[test]
fn a_move_may_change_only_the_case() {
    let to_upper = json!({"path": "a.ts", "to": "A.ts"});
    let change = json!({"path": "A.ts", "old": "old", "new": "new"});
    check(&[
        (json!({"edits": [to_upper]}), "A.ts=old\n"),
        (json!({"edits": [to_upper, change]}), "A.ts=new\n"),
        (
            json!({"edits": [to_upper, change, {"path": "A.ts", "to": "a.ts"}]}),
            "a.ts=new\n",
        ),
        (
            patch("*** Update File: a.ts\n*** Move to: A.ts\n@@\n-old\n+new"),
            "A.ts=new\n",
        ),
        (
            patch("*** Delete File: a.ts\n*** Add File: A.ts\n+new"),
            "A.ts=new\n",
        ),
    ]);
}

#[test]
fn two_spellings_are_one_file_within_a_call() {
    let replace = |path, old, new| json!({"path": path, "old": old, "new": new});
    check(&[
        (
            json!({"edits": [replace("a.ts", "o", "b"), replace("A.TS", "ld", "y")]}),
            "a.ts=by\n",
        ),
        (
            json!({"edits": [{"path": "a.TS", "delete": true}, {"path": "A.ts", "new": "kept"}]}),
            "A.ts=kept\n",
        ),
        (
            patch("*** Add File: New.ts\n+one\n*** Update File: new.ts\n@@\n-one\n+two"),
            "New.ts=two\na.ts=old\n",
        ),
    ]);
}

#[test]
fn what_would_overwrite_another_spelling_or_cannot_be_done_is_refused() {
    let Some(mac) = Mac::new(&[("lib/a.ts", "a"), ("b.ts", "b")]) else {
        return;
    };
    let mut agent = mac.project.agent("agent");
    let mut edit = |call| agent.tool("edit", call);
    edit(json!({"edits": [{"path": "lib/a.ts", "to": "B.ts"}]})).err();
    let refusal = edit(json!({"edits": [{"path": "lib/a.ts", "to": "Lib/a.ts"}]})).err();
    assert!(refusal.contains("run `mv` on the folder"), "{refusal}");
    edit(json!({"edits": [{"path": "b.ts", "delete": true}]})).ok();
    mac.project.write("B.ts", "the user's");
    edit(json!({"undo": true})).err();
    assert_eq!(mac.files(), "B.ts=the user's\nlib/a.ts=a\n");
}

#[test]
fn no_spelling_writes_a_protected_path() {
    let Some(mac) = Mac::new(&[(".mcp.json", "{}")]) else {
        return;
    };
    mac.sh("git init -q; git config core.hooksPath hooks");
    let mut agent = mac.project.agent("agent");
    for path in [".mcp.j\u{17f}on", "HOOKS/pre-commit", ".Codex/config.toml"] {
        let call = json!({"edits": [{"path": path, "new": "x"}]});
        let refusal = agent.tool("edit", call).err();
        assert!(refusal.contains("ask the user"), "{refusal}");
    }
}
