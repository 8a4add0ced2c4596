//! The store stays small, and says so when it cannot be written.

use std::fs;

use mcp_cli_checkpoint::{Error, Limits, MAX_AGE, remove_if_unused};
use vfs::watch::Backend;

use crate::{Fixture, WORK};

fn kilobytes(fixture: &Fixture) -> u64 {
    fixture
        .sh(&format!("du -sk {} | cut -f1", fixture.store().display()))
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn a_thousand_jobs_that_change_nothing_add_under_a_megabyte() {
    let fixture = Fixture::new(WORK);
    fixture.run("true");
    let before = kilobytes(&fixture);
    for _ in 0..1000 {
        fixture.start().1.finish("true", &|_| false);
    }
    assert!(kilobytes(&fixture) < before + 1000);
}

#[test]
fn the_oldest_records_go_first() {
    let by_bytes = Limits {
        total_bytes: 1 << 20,
        ..Limits::default()
    };
    for limits in [
        by_bytes,
        Limits {
            records: 8,
            ..Limits::default()
        },
    ] {
        let fixture = Fixture::with("touch data", limits, Backend::Native);
        let jobs: Vec<_> = (0..30)
            .map(|_| fixture.run("head -c 100000 /dev/urandom > data").0)
            .collect();
        assert!(kilobytes(&fixture) < 1200);
        assert!(matches!(fixture.undo(jobs[0]), Err(Error::NoRecord)));
        fixture.undo(jobs[29]).unwrap();
        fixture.undo(jobs[28]).unwrap();
    }
}

#[test]
fn a_pack_that_git_replaced_is_released() {
    let fixture = Fixture::new(&format!(
        "{WORK}\nhead -c 2000000 /dev/urandom > big; git add big; git commit -qm big; git gc -q"
    ));
    let (job, _) = fixture
        .run("git branch -D other; git reflog expire --expire=now --all; git gc --prune=now");
    let held = format!("find {} -size +1000k -links 1", fixture.store().display());
    assert_eq!(fixture.sh(&held), "");
    fixture.undo(job).unwrap();
    assert_eq!(fixture.sh("git show other:f"), "more\n");
}

#[test]
fn a_store_that_cannot_be_written_is_reported_until_it_can() {
    let fixture = Fixture::new(WORK);
    fixture
        .project
        .write(fixture.store().join("blobs"), "in the way");
    let (_, report) = fixture.run("rm a");
    assert!(report.failure.is_some());
    assert_eq!(report.losses.not_kept, ["a".into()]);
    fs::remove_file(fixture.store().join("blobs")).unwrap();
    let (job, report) = fixture.run("rm new.txt");
    assert_eq!(report.failure, None);
    fixture.undo(job).unwrap();
    assert_eq!(fixture.project.read("new.txt"), "new\n");
}

#[test]
fn an_unused_store_is_removed_and_a_removed_one_is_made_anew() {
    let fixture = Fixture::new(WORK);
    fixture.run("true");
    remove_if_unused(&fixture.store());
    let snapshot = fs::File::open(fixture.store().join("snapshot")).unwrap();
    snapshot
        .set_modified(std::time::SystemTime::now() - MAX_AGE * 2)
        .unwrap();
    remove_if_unused(&fixture.store());
    assert!(!fixture.store().exists());
    fixture.undo(fixture.run("rm new.txt").0).unwrap();
    assert_eq!(fixture.project.read("new.txt"), "new\n");
}
