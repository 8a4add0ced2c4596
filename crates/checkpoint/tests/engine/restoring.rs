//! What an undo restores, and what it leaves.

use mcp_cli_checkpoint::{Conflict, Error, Scope, Source};

use crate::{Fixture, WORK, assert_same};

#[track_caller]
fn check_undone(fixture: &Fixture, command: &str) {
    let before = fixture.state();
    let (job, _) = fixture.run(command);
    assert_ne!(fixture.state(), before, "{command}");
    fixture.undo(job).expect(command);
    assert_same(&fixture.state(), &before, command);
}

#[test]
fn every_kind_of_project_comes_back_whole() {
    let submodule = "git init -q ../lib; (cd ../lib; echo l > l; git add l; git commit -qm l)
        git -c protocol.file.allow=always submodule -q add ../lib vendor/lib; echo work > vendor/lib/l";
    for setup in [
        "mkdir d; echo d > .gitignore; echo a > a; echo b > d/b; echo KEY=1 > .env".to_owned(),
        "git init -q; echo a > a; git add a; echo b > a".to_owned(),
        format!("{WORK}\ngit gc -q"),
        format!("{WORK}\ngit update-index --split-index; git add -N new.txt"),
        WORK.replace("git init", "git init --object-format=sha256"),
        format!("{WORK}\n{submodule}"),
        format!("{WORK}\nmkdir nested; cd nested\n{WORK}"),
        format!("{WORK}\ngit worktree add -q inner other; echo work > inner/f"),
        format!("{WORK}\nmkdir -p build/x; echo t > build/x/t; git add -f build; echo work > build/x/t"),
        "git init -q; echo '* eol=crlf' > .gitattributes; printf 'a\\r\\n' > a; touch -d yesterday a; git add -A; git commit -qm a".to_owned(),
    ] {
        let fixture = Fixture::new(&setup);
        for command in ["rm -rf *", "rm -rf * .[a-z]*", "chmod -R go-rx *"] {
            check_undone(&fixture, command);
        }
    }
}

#[test]
fn a_root_whose_repository_lies_outside_it_is_covered() {
    for (setup, root) in [
        (
            "git worktree add -q ../side other; cd ../side; echo work > a; echo s > f; git add f",
            "../side",
        ),
        ("echo work > src/d", "src"),
    ] {
        let mut fixture = Fixture::new(&format!(
            "{WORK}\ngit branch spare $(git commit-tree -m spare HEAD^{{tree}})\n{setup}"
        ));
        fixture.git_dir = Some(fixture.project.path(".git"));
        fixture.project.root = fixture.project.path(root).canonicalize().unwrap();
        fixture.restart();
        let refs = || fixture.sh("git for-each-ref; git ls-files -s; git status --short .");
        let before = refs();
        check_undone(
            &fixture,
            "git checkout HEAD -- .; git branch -D spare; git gc --prune=now; rm -rf *",
        );
        assert_eq!(refs(), before);
    }
}

#[test]
fn a_commit_in_another_worktree_is_not_the_jobs() {
    let fixture = Fixture::new(&format!("{WORK}\ngit worktree add -q ../side other"));
    let (job, _) = fixture.run("rm new.txt; cd ../side; echo theirs > a; git commit -qam theirs");
    fixture.undo(job).unwrap();
    assert_eq!(
        fixture.sh("cd ../side; git status --short; git log -1 --format=%s"),
        "theirs\n"
    );
}

#[test]
fn a_file_that_changed_again_stops_the_undo_until_a_path_is_given() {
    let fixture = Fixture::new(WORK);
    let (job, _) = fixture.run("echo job > a; rm new.txt");
    fixture.sh("echo later > a");
    let Err(Error::ChangedSince(conflicts)) = fixture.undo(job) else {
        panic!("it was not refused")
    };
    assert!(
        matches!(&conflicts[..], [Conflict::File { versions: Some([then, now]), .. }] if then == b"job\n" && now == b"later\n")
    );
    assert!(!fixture.project.path("new.txt").exists());

    fixture
        .restore(Source::Job(job), Scope::Path(&"".into()))
        .unwrap();
    fixture
        .restore(
            Source::Job(job),
            Scope::Copy {
                path: &"a".into(),
                to: &"old/a".into(),
            },
        )
        .unwrap();
    assert_eq!(fixture.sh("cat new.txt a old/a"), "new\nlater\nmodified\n");
}

#[test]
fn later_work_in_git_stays() {
    let fixture = Fixture::new(WORK);
    let (job, _) = fixture.run("git reset --hard; git stash drop; git branch -D other");
    fixture.sh("echo later > c; git stash -q; git add new.txt; git status; git reflog expire --expire-unreachable=now HEAD; git gc -q --prune=now");
    fixture.undo(job).unwrap();
    assert_eq!(
        fixture.sh("git show :b :new.txt stash@{0}:c stash@{1}:src/d other:f"),
        "staged\nnew\nlater\nstashed\nmore\n"
    );
    fixture.sh("git fsck");
}

#[test]
fn a_branch_that_moved_again_is_never_moved() {
    let fixture = Fixture::new(WORK);
    let (job, _) = fixture.run("git branch -D other");
    let moved = fixture.sh("git branch other; git pack-refs --all; git rev-parse other");
    assert!(matches!(fixture.undo(job), Err(Error::ChangedSince(_))));
    fixture
        .restore(Source::Job(job), Scope::Path(&"".into()))
        .unwrap();
    assert_eq!(fixture.sh("git rev-parse other"), moved);
}

#[test]
fn an_edit_during_a_job_is_never_reverted() {
    let fixture = Fixture::new(WORK);
    let (job, recording) = fixture.start();
    fixture.sh("rm new.txt; echo job > b");
    let edit = || fixture.sh("echo edit > a; echo edit > b; mkdir made; echo edit > made/x");
    fixture
        .checkpoints
        .exclude_edit(edit, |_| vec!["a".into(), "b".into(), "made/x".into()]);
    fixture.sh("echo job > b");
    recording.finish("job", &|_| false);
    fixture.undo(job).unwrap();
    assert_eq!(
        fixture.sh("cat new.txt a b made/x"),
        "new\nedit\nedit\nedit\n"
    );
}

#[test]
fn a_long_job_is_undone_only_by_path_and_is_not_charged_with_other_commands() {
    let fixture = Fixture::new(WORK);
    let (server, recording) = fixture.start();
    recording.outlast_call();
    fixture.sh("echo saved > a");
    let (short, _) = fixture.run("rm new.txt");
    assert!(matches!(fixture.undo(server), Err(Error::StillRunning)));
    fixture.undo(short).unwrap();
    assert!(!recording.finish("server", &|_| false).is_author_known);
    assert!(
        matches!(fixture.undo(server), Err(Error::UnknownAuthor(paths)) if paths == ["a".into()])
    );
    fixture
        .restore(Source::Job(server), Scope::Path(&"a".into()))
        .unwrap();
    assert_eq!(fixture.sh("cat a new.txt"), "modified\nnew\n");
}

#[test]
fn a_job_that_a_crash_interrupted_can_be_undone_by_path() {
    let mut fixture = Fixture::new(WORK);
    let before = fixture.state();
    let (job, _never_finished) = fixture.start();
    fixture.sh("rm -rf .git a new.txt src");
    fixture.restart();
    fixture
        .restore(Source::Job(job), Scope::Path(&"".into()))
        .unwrap();
    assert_same(&fixture.state(), &before, "after a crash");
}

#[test]
fn an_undo_that_fails_or_is_interrupted_is_rolled_back() {
    let mut fixture = Fixture::new(WORK);
    let before = fixture.state();
    let (job, _) = fixture.run("git reset --hard; git branch -D other; rm -r src; echo x > src");
    let after = fixture.state();
    let undo = |commit: fn() -> std::io::Result<u64>| {
        fixture
            .checkpoints
            .restore(Source::Job(job), Scope::All, commit)
    };
    assert!(undo(|| Err(std::io::ErrorKind::StorageFull.into())).is_err());
    assert_same(&fixture.state(), &after, "after a failure");
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| undo(|| panic!("a crash"))))
            .is_err()
    );
    fixture.restart();
    assert_same(&fixture.state(), &after, "after a crash");
    fixture.undo(job).unwrap();
    assert_same(&fixture.state(), &before, "at last");
}

#[test]
fn an_undo_deletes_nothing_that_the_job_did_not_make() {
    let fixture = Fixture::new(&format!(
        "{WORK}\nmkdir build; echo x > build/x; truncate -s 33M big"
    ));
    for command in ["rm .gitignore", "mv big moved"] {
        fixture.undo(fixture.run(command).0).unwrap();
    }
    fixture.sh("test -f build/x -a -f moved; touch -d yesterday build/x; sleep 0.1");
    let restored = fixture.undo(fixture.run("mv build data").0).unwrap();
    if fixture.project.root.metadata().unwrap().created().is_ok() {
        assert_eq!(restored.left.only_copies, ["data/x".into()]);
    }
}

#[test]
fn a_git_directory_of_which_only_the_config_was_left_can_be_removed_again() {
    let fixture = Fixture::new(WORK);
    let (job, _) = fixture.run("cd .git; rm -r [HOi]* objects refs logs");
    let restored = fixture.undo(job).unwrap();
    fixture
        .restore(
            Source::Transaction(restored.transaction.unwrap()),
            Scope::All,
        )
        .unwrap();
    fixture.sh("test -f .git/config -a ! -e .git/objects");
    fixture.undo(job).unwrap();
    fixture.sh("git fsck");
}

#[test]
fn what_chmod_made_unreadable_comes_back() {
    let fixture = Fixture::new(WORK);
    let before = fixture.state();
    for command in [
        "chmod 0 a c src",
        "chmod -R a-w .",
        "rm src/d; chmod 0 src",
        "chmod -R 644 src",
    ] {
        fixture.undo(fixture.run(command).0).expect(command);
        assert_same(&fixture.state(), &before, command);
    }
}

#[test]
fn an_undo_never_writes_through_a_link() {
    let fixture = Fixture::new(WORK);
    let (job, _) = fixture.run("rm src/d");
    fixture.sh("mv src ../outside; ln -s ../outside src");
    assert!(matches!(fixture.undo(job), Err(Error::ChangedSince(_))));
    assert!(!fixture.project.path("../outside/d").exists());
}
