//! Tests undo and its store.

use super::*;

#[test]
fn undo_walks_back_across_a_restart() {
    let mut project = Project::new(&[("a", "1"), ("b", "2")]);
    set_mode(&project.path("b"), 0o751);
    let first = project.snapshot();
    project
        .edit(&[
            replace("a", "1", "one"),
            delete("b"),
            write("x/y/z", Part::Whole, "new"),
        ])
        .unwrap();
    project.edit(&[rename("a", "c")]).unwrap();
    project.restart();
    project.undo().unwrap();
    let undo = project.undo().unwrap();
    assert_eq!(
        (project.snapshot(), mode(&project.path("b"))),
        (first, 0o751)
    );
    assert!(!project.path("x").exists());
    assert_eq!(project.editor.last_edit(None), None);

    project
        .editor
        .undo(&project.vfs, "test", undo.transaction.unwrap())
        .unwrap();
    assert_eq!(project.read("x/y/z"), "new");
    assert_eq!(
        project.editor.last_edit(None),
        Some(1),
        "undoing an undo restores the edit"
    );
}

#[test]
fn undo_refuses_to_overwrite_a_later_change() {
    let project = Project::new(&[("a", "1\n"), ("b", "2\n")]);
    project
        .edit(&[replace("a", "1", "one"), replace("b", "2", "two")])
        .unwrap();
    project.write("b", "two\nmine\n");
    let error = project.refused(Project::undo);
    assert!(
        matches!(&error, Error::Conflict(message) if message.to_string().ends_with("+mine")),
        "{error}"
    );
}

#[test]
fn each_caller_has_its_own_last_edit() {
    let project = Project::new(&[("a", "1"), ("b", "2")]);
    project.edit(&[replace("a", "1", "one")]).unwrap();
    project
        .editor
        .edit(
            &EditContext {
                caller: "other",
                ..project.context()
            },
            &[replace("b", "2", "two")],
        )
        .unwrap();
    assert_eq!(
        [Some("test"), Some("other"), Some("third"), None]
            .map(|caller| project.editor.last_edit(caller)),
        [Some(1), Some(2), None, Some(2)]
    );
}

#[test]
fn undo_does_not_follow_a_folder_that_became_a_link() {
    let project = Project::new(&[("sub/f", "1")]);
    project.edit(&[replace("sub/f", "1", "2")]).unwrap();
    let outside = project.folder.path().join("outside");
    fs::rename(project.path("sub"), &outside).unwrap();
    std::os::unix::fs::symlink(&outside, project.path("sub")).unwrap();
    project.refused(Project::undo);
    assert_eq!(fs::read_to_string(outside.join("f")).unwrap(), "2");
}

#[test]
fn an_uncommitted_transaction_is_rolled_back_on_opening() {
    let mut project = Project::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    let first = project.snapshot();
    project
        .edit(&[replace("a", "1", "one"), rename("b", "d/e"), delete("c")])
        .unwrap();
    let store = project.folder.path().join("undo");
    fs::rename(store.join("1.done"), store.join("1.pending")).unwrap();
    project.restart();
    assert_eq!(project.snapshot(), first);
    assert_eq!(fs::read_dir(store).unwrap().count(), 0);
}
