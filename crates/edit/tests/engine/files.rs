//! Tests transactions, links, modes, guards and limits.

use std::os::unix::fs::{MetadataExt, symlink};

use mcp_cli_edit::{MAX_CALL_BYTES, MAX_FILE_BYTES, MAX_FILES};

use super::*;

fn inode(path: &Path) -> u64 {
    fs::metadata(path).unwrap().ino()
}

#[test]
fn links_and_modes_are_kept() {
    let project = Project::new(&[("script", "one"), ("shared", "a b")]);
    set_mode(&project.path("script"), 0o755);
    symlink("script", project.path("link")).unwrap();
    fs::hard_link(project.path("shared"), project.path("twin")).unwrap();
    let script = inode(&project.path("script"));

    project
        .edit(&[
            replace("link", "one", "two"),
            replace("shared", "a", "A"),
            replace("twin", " b", ""),
        ])
        .unwrap();

    assert!(project.path("link").is_symlink());
    assert_eq!(
        (project.read("script"), mode(&project.path("script"))),
        ("two".into(), 0o755)
    );
    assert_ne!(
        inode(&project.path("script")),
        script,
        "a file with one name is replaced by rename"
    );
    assert_eq!([project.read("shared"), project.read("twin")], ["A", "A"]);
    project.edit(&[rename("twin", "sub/twin")]).unwrap();
    assert_eq!(
        inode(&project.path("shared")),
        inode(&project.path("sub/twin"))
    );
    project.undo().and_then(|_| project.undo()).unwrap();
    assert_eq!(
        (project.read("twin"), inode(&project.path("twin"))),
        ("a b".into(), inode(&project.path("shared")))
    );
}

#[test]
fn moving_or_deleting_a_link_leaves_its_target() {
    let project = Project::new(&[("target", "text")]);
    symlink("target", project.path("link")).unwrap();
    project.edit(&[rename("link", "moved")]).unwrap();
    assert_eq!(
        fs::read_link(project.path("moved")).unwrap(),
        Path::new("target")
    );
    project
        .edit(&[delete("moved"), write("moved", Part::Whole, "own")])
        .unwrap();
    assert_eq!(
        [project.read("target"), project.read("moved")],
        ["text", "own"]
    );
    project.undo().unwrap();
    assert!(project.path("moved").is_symlink());
}

#[test]
fn when_the_third_of_five_edits_fails_nothing_is_written() {
    let project = Project::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    let items = [
        replace("a", "1", "x"),
        write("new/file", Part::Whole, ""),
        replace("b", "absent", ""),
        delete("c"),
        rename("a", "d"),
    ];
    assert!(
        project
            .refused(|p| p.edit(&items))
            .to_string()
            .starts_with("edit 3 of 5")
    );
    assert!(!project.path("new").exists());
}

#[test]
fn items_see_the_items_before_them() {
    let project = Project::new(&[("a", "A"), ("b", "B")]);
    let swap = [
        rename("a", "t"),
        rename("b", "a"),
        rename("t", "b"),
        replace("b", "A", "A2"),
    ];
    project.edit(&swap).unwrap();
    assert_eq!([project.read("a"), project.read("b")], ["B", "A2"]);
    project
        .edit(&[
            rename("a", "c"),
            write("a", Part::Whole, "fresh"),
            replace("a", "fresh", "new"),
        ])
        .unwrap();
    assert_eq!([project.read("a"), project.read("c")], ["new", "B"]);
    project.undo().and_then(|_| project.undo()).unwrap();
    assert_eq!(
        (
            project.read("a"),
            project.read("b"),
            project.snapshot().len()
        ),
        ("A".into(), "B".into(), 2)
    );
    assert!(matches!(
        project.refused(|p| p.edit(&[rename("a", "b")])),
        Error::Exists(..)
    ));
    project.refused(|p| p.edit(&[write("x", Part::Whole, ""), write("x/y", Part::Whole, "")]));
}

#[test]
fn a_stale_version_is_a_conflict_that_shows_the_change() {
    let project = Project::new(&[("f", "one\n")]);
    let expected = [("f".to_string(), vfs::Version::of(b"one\n").to_string())];
    let context = EditContext {
        expected: &expected,
        ..project.context()
    };
    project
        .editor
        .edit(&context, &[replace("f", "one", "two")])
        .unwrap();
    let error = project.refused(|p| p.editor.edit(&context, &[replace("f", "two", "three")]));
    assert!(
        matches!(&error, Error::Conflict(message) if message.to_string().ends_with("-one\n+two")),
        "{error}"
    );
}

#[test]
fn protected_paths_are_refused_by_any_route() {
    let project = Project::new(&[(".git/config", "x"), (".env", "x"), ("plain", "x")]);
    symlink(".git", project.path("alias")).unwrap();
    symlink(project.folder.path(), project.path("out")).unwrap();
    let paths = [
        ".git/config",
        "sub/.git",
        ".GIT/hooks/x",
        "alias/config",
        "a/../.git/x",
        ".mcp-cli/t",
        ".claude/settings.local.json",
        ".codex/config.toml",
        ".mcp.json",
        ".env",
        "out/x",
        "../x",
    ];
    for path in paths {
        for item in [
            write(path, Part::Whole, "y"),
            rename("plain", path),
            rename(path, "free"),
            delete(path),
        ] {
            let error = project.refused(|p| {
                p.edit(std::slice::from_ref(&item))
                    .inspect(|_| panic!("{item:?} applied"))
            });
            assert!(
                matches!(
                    error,
                    Error::Protected(..)
                        | Error::Vfs(vfs::Error::Denied { .. } | vfs::Error::OutsideRoot { .. })
                ),
                "{item:?}: {error}"
            );
        }
    }
    assert_eq!(project.read(".git/config"), "x");
    project
        .edit(&[
            write(".gitignore", Part::Whole, ""),
            write(".claude/commands/x.md", Part::Whole, ""),
        ])
        .unwrap();
}

#[test]
fn settings_kept_behind_a_link_are_protected_too() {
    let project = Project::new(&[("dotfiles/settings.json", "{}"), ("dotfiles/notes.md", "a")]);
    symlink("dotfiles", project.path(".claude")).unwrap();
    assert!(matches!(
        project.refused(|p| p.edit(&[delete("dotfiles/settings.json")])),
        Error::Protected(..)
    ));
    project.edit(&[delete("dotfiles/notes.md")]).unwrap();
}

#[test]
fn folders_and_fifos_are_refused() {
    let project = Project::new(&[("folder/f", "")]);
    assert!(
        std::process::Command::new("mkfifo")
            .arg(project.path("pipe"))
            .status()
            .unwrap()
            .success()
    );
    for item in [delete("folder"), delete("."), replace("pipe", "a", "b")] {
        assert!(matches!(
            project.refused(|p| p.edit(&[item])),
            Error::NotAFile(..)
        ));
    }
}

#[test]
fn a_call_past_a_limit_is_refused() {
    let project = Project::new(&[("small", &"a".repeat(10_000))]);
    let sparse = |name: &str, size| {
        fs::File::create(project.path(name))
            .unwrap()
            .set_len(size)
            .unwrap()
    };
    let too_large = |items: &[Item]| {
        assert!(matches!(
            project.edit(items).unwrap_err().cause(),
            Error::TooLarge(_)
        ))
    };
    sparse("huge", MAX_FILE_BYTES + 1);
    too_large(&[delete("huge")]);
    too_large(&[Item::Replace {
        path: "small".into(),
        part: Part::Whole,
        old: "a".into(),
        new: "b".repeat(10_000),
        all: true,
    }]);
    too_large(
        &(0..=MAX_FILES)
            .map(|n| write(&format!("f{n}"), Part::Whole, ""))
            .collect::<Vec<_>>(),
    );
    let names: Vec<_> = (0..=MAX_CALL_BYTES / MAX_FILE_BYTES)
        .map(|n| format!("big{n}"))
        .collect();
    names.iter().for_each(|name| sparse(name, MAX_FILE_BYTES));
    too_large(&names.iter().map(|name| delete(name)).collect::<Vec<_>>());
}
