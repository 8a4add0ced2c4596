//! Correcting the failed items of a batch, without sending the others again.

use testkit::{Bridge, Project, Value, json};

fn replace(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old": old, "new": new})
}

fn texts(project: &Project) -> String {
    ["a", "b", "c"].map(|it| project.read(it)).concat()
}

/// Returns an agent whose batch 1 has failed at its second item.
fn after_failure() -> (Project, Bridge) {
    let project = Project::with_files(&[("a", "a\n"), ("b", "b\n"), ("c", "c\n")]);
    let mut agent = project.client("agent", "");
    let edits = [
        replace("a", "a", "aA"),
        replace("b", "typo", "B"),
        replace("c", "c", "C"),
    ];
    let error = agent.tool("edit", json!({"edits": edits})).err();
    assert!(
        error.contains("edit retry=1 with only the corrected item 2"),
        "{error}"
    );
    assert_eq!(texts(&project), "a\nb\nc\n");
    (project, agent)
}

#[test]
fn the_whole_batch_is_applied_once_as_one_transaction() {
    let (project, mut agent) = after_failure();
    let error = agent
        .tool(
            "edit",
            json!({"retry": 1, "edits": [replace("b", "wrong", "B")]}),
        )
        .err();
    assert!(error.contains("retry=2"), "{error}");
    assert_eq!(texts(&project), "a\nb\nc\n");
    let correction = json!({"retry": 2, "edits": [replace("b", "b", "B")]});
    agent.tool("edit", correction.clone()).ok();
    assert_eq!(texts(&project), "aA\nB\nC\n");
    assert!(agent.tool("edit", correction).err().contains("not kept"));
    agent.tool("edit", json!({"undo": true})).ok();
    assert_eq!(texts(&project), "a\nb\nc\n");
}

#[test]
fn items_that_are_sent_again_are_not_applied_twice() {
    let (first, second, third) = (
        replace("a", "a", "aA"),
        replace("b", "b", "B"),
        replace("c", "c", "C"),
    );
    for edits in [json!([first, second]), json!([first, second, third])] {
        let (project, mut agent) = after_failure();
        agent
            .tool("edit", json!({"retry": "1", "edits": edits}))
            .ok();
        assert_eq!(texts(&project), "aA\nB\nC\n");
    }
}

#[test]
fn a_batch_is_never_applied_unasked_or_over_a_later_edit() {
    let (project, mut agent) = after_failure();
    let reply = agent.tool("edit", replace("b", "b", "B")).ok();
    assert!(reply.contains("not applied: the 2 other edits"), "{reply}");
    assert!(
        agent
            .tool("edit", json!({"retry": 1}))
            .err()
            .contains("not kept")
    );
    assert_eq!(texts(&project), "a\nB\nc\n");
}

#[test]
fn a_file_that_changed_meanwhile_fails_the_whole_batch() {
    let (project, mut agent) = after_failure();
    project.write("c", "mine\n");
    let error = agent
        .tool(
            "edit",
            json!({"retry": 1, "edits": [replace("b", "b", "B")]}),
        )
        .err();
    assert!(error.contains("edit 3 of 3"), "{error}");
    assert_eq!(texts(&project), "a\nb\nmine\n");
}

#[test]
fn one_reply_names_every_failed_item() {
    let project = Project::with_files(&[("a", "a\n"), ("b", "b\n"), ("c", "c\n")]);
    let mut agent = project.agent("a");
    let edits = [
        replace("a", "x", "A"),
        replace("b", "b", "B"),
        replace("c", "y", "C"),
    ];
    let error = agent.tool("edit", json!({"edits": edits})).err();
    assert!(
        ["edit 1 of 3", "edit 3 of 3", "items 1, 3"]
            .iter()
            .all(|it| error.contains(it)),
        "{error}"
    );
    let edits = [replace("a", "a", "A"), replace("c", "c", "C")];
    let error = agent
        .tool("edit", json!({"retry": 1, "edits": edits[..1]}))
        .err();
    assert!(error.contains("corrects only 1"), "{error}");
    agent.tool("edit", json!({"retry": 1, "edits": edits})).ok();
    assert_eq!(texts(&project), "A\nB\nC\n");
}
