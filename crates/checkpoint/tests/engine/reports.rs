//! Which commands are reported as having destroyed work.

use mcp_cli_checkpoint::Report;

use crate::{Fixture, WORK, assert_same};

fn words(report: &Report) -> String {
    let losses = &report.losses;
    let work = losses.work.iter().map(ToString::to_string);
    let history = losses
        .history
        .iter()
        .map(|it| format!("{it:?}").replace('"', ""));
    let not_kept = losses.not_kept.iter().map(|it| format!("!{it}"));
    work.chain(history)
        .chain(not_kept)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_destructive_command_is_reported_and_can_be_undone() {
    let fixture = Fixture::new(WORK);
    let before = fixture.state();
    for (command, lost) in [
        ("git checkout other -- .", "a b"),
        ("git restore .", "a b"),
        ("git restore --staged b", "b"),
        ("git reset --hard", "a b"),
        (
            "git tag -d v1; git reset --hard HEAD~1",
            "a b Commits(main) Tag(v1)",
        ),
        ("git tag -d v1; git stash clear", "Stash Tag(v1)"),
        ("sed -i d new.txt", "new.txt"),
        ("> a", "a"),
        ("mv c new.txt", "new.txt"),
        ("echo KEY=2 > .env", ".env"),
        ("git clean -fd", r#"dangling new.txt "odd\n\377" odd name"#),
        ("git clean -fX", ".env"),
        ("git stash; git stash drop", "a b"),
        ("git stash drop", "Stash"),
        ("git branch -D other", "Branch(other)"),
        (
            "git branch -D other; git reflog expire --expire=now --all; git gc --prune=now",
            "Stash Branch(other)",
        ),
        ("rm -rf .git", "Repository(.git)"),
        ("rm -rf .git/objects/*", "Repository(.git)"),
        ("rm -rf .git src", "Repository(.git)"),
    ] {
        let (job, report) = fixture.run(command);
        assert_eq!(words(&report), lost, "{command}");
        fixture.undo(job).expect(command);
        assert_same(&fixture.state(), &before, command);
    }
}

#[test]
fn a_command_that_destroys_nothing_is_not_reported() {
    let fixture = Fixture::new(&format!("{WORK}\necho 1 > old.local; echo 1 > old.log"));
    fixture.project.write(
        "check",
        "echo $RANDOM$1 > report.xml; mkdir -p __pycache__; echo $RANDOM > __pycache__/x",
    );
    fixture.project.write(
        "make",
        "rm -rf build; mkdir build; echo $RANDOM | tee build/out old.local old.log",
    );
    for command in [
        "bash make",
        "bash make",
        "bash check",
        "bash check",
        "bash check -x",
        "date +%N > out.txt",
        "date +%N > out.txt",
        "echo more >> a",
        "sed -i 1ifirst a",
        "mv new.txt moved.txt",
        "mv dangling moved",
        "chmod +x a",
        "sed -i d c",
        "git restore c",
        "git stash",
        "git stash pop",
        "git stash -u",
        "git stash pop --index",
        "git add b",
        "echo again >> b",
        "git add b",
        "git reset",
        "git add -A; git commit -m work",
        "echo again >> a; git commit -a --amend -m amended",
        "git checkout other",
        "git checkout main",
        "git branch spare",
        "git branch -m spare renamed",
        "git branch -d renamed",
        "git gc",
        "echo x > a",
        "git commit -am x; git checkout other",
        "git rebase -X theirs main",
    ] {
        assert_eq!(words(&fixture.run(command).1), "", "{command}");
    }
}

#[test]
fn work_that_a_command_wrote_is_still_work() {
    let fixture = Fixture::new("git init -q");
    fixture.run("echo one > notes; echo two > more");
    assert_eq!(words(&fixture.run("echo three > notes").1), "notes");
    assert_eq!(words(&fixture.run("git clean -f").1), "more notes");
}

#[test]
fn content_that_was_only_staged_is_work_once_the_index_drops_it() {
    let fixture = Fixture::new("git init -q; echo only > a; git add a");
    assert_eq!(
        words(&fixture.run("git rm --cached a; git gc --prune=now").1),
        ""
    );
    let (job, report) = fixture.run("rm a");
    assert_eq!(words(&report), "a");
    fixture.undo(job).unwrap();
    assert_eq!(fixture.project.read("a"), "only\n");
}

#[test]
fn what_is_not_kept_is_named_when_it_is_deleted() {
    let fixture = Fixture::new(&format!(
        "{WORK}\nmkdir build; echo x > build/x; truncate -s 33M big; truncate -s 2M big.local"
    ));
    assert_eq!(words(&fixture.run("mv big moved").1), "");
    let (job, report) = fixture.run("rm -r build moved big.local new.txt");
    assert_eq!(words(&report), "new.txt !big.local !build/ !moved");
    let restored = fixture.undo(job).unwrap();
    assert_eq!(
        format!("{:?}", restored.left.not_kept),
        "[big.local, build/, moved]"
    );
    assert_eq!(fixture.project.read("new.txt"), "new\n");
}
