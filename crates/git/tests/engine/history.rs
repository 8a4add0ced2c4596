//! Tests log, show and blame on both backends.

use mcp_cli_git::{BlameQuery, Date, Error, LogQuery};
use vfs::Cancel;

use crate::sandbox::{BOTH_BACKENDS, Sandbox, patch};

/// Builds the same history, of edits, a rename and a merge, once for each backend.
fn histories() -> [Sandbox; 2] {
    BOTH_BACKENDS.map(|setup| {
        let repo = Sandbox::new(setup);
        for step in [
            "seq 20 > old; save create",
            "git branch feature; echo needle >> old; save 'add the needle'",
            "git mv old new; save rename; git tag -am release v1.0",
            "git checkout feature; echo side > side; save side; git checkout main",
            "git merge feature -m merge",
            r#"{ echo 0; seq 20; } > new; save "$(printf 'drop the\nneedle\n\nIt was sharp.')""#,
        ] {
            repo.sh(step);
        }
        repo
    })
}

fn subjects(repo: &Sandbox, query: LogQuery) -> Vec<String> {
    let query = LogQuery {
        limit: if query.limit == 0 { 99 } else { query.limit },
        ..query
    };
    repo.engine
        .log(&query, &Cancel::new())
        .unwrap()
        .commits
        .into_iter()
        .map(|commit| commit.subject)
        .collect()
}

#[test]
fn the_log_shows_merges_follows_renames_and_finds_strings() {
    for repo in histories() {
        let log = |edit: fn(&mut LogQuery)| {
            let mut query = LogQuery::default();
            edit(&mut query);
            subjects(&repo, query)
        };
        assert_eq!(log(|it| (it.skip, it.limit) = (1, 2)), ["merge", "side"]);
        assert_eq!(
            log(|it| it.path = Some("new".into())),
            ["drop the needle", "rename", "add the needle", "create"]
        );
        let found = ["drop the needle", "add the needle"];
        assert_eq!(log(|it| it.find = Some("needle".into())), found);
        assert_eq!(
            log(|it| (it.find, it.path) = (Some("needle".into()), Some("new".into()))),
            found
        );
        assert_eq!(
            log(|it| it.rev = Some("v1.0..".into())),
            ["drop the needle", "merge", "side"]
        );
        assert_eq!(
            log(|it| it.rev = Some(":/^side".into())),
            ["side", "create"]
        );
        let more = |limit| {
            let query = LogQuery {
                limit,
                ..LogQuery::default()
            };
            repo.engine.log(&query, &Cancel::new()).unwrap().has_more
        };
        assert!(more(5) && !more(6));
    }
}

#[test]
fn the_log_of_lines_counts_them_in_the_worktree() {
    for repo in histories() {
        repo.sh("{ echo top; git show HEAD:new; } > new");
        let of = |lines| {
            subjects(
                &repo,
                LogQuery {
                    path: Some("new".into()),
                    lines: Some(lines),
                    ..LogQuery::default()
                },
            )
        };
        assert!(of(1..=1).is_empty());
        assert_eq!(of(2..=2), ["drop the needle"]);
        assert_eq!(of(3..=5), ["create"]);
    }
}

#[test]
fn show_and_ranges_give_gits_patches() {
    for repo in histories() {
        let show = |rev| repo.engine.show(rev, None, &Cancel::new()).unwrap();
        assert_eq!(show("HEAD").0.body, "It was sharp.");
        for rev in ["HEAD", "HEAD~", "v1.0^{}", "HEAD~4"] {
            assert_eq!(
                patch(&show(rev).1),
                repo.sh(&format!("git show --format= --first-parent '{rev}'")),
                "{rev}"
            );
        }
        for rev in [
            "v1.0",
            "v1.0..feature",
            "v1.0...feature",
            "HEAD^!",
            "main@{1}",
        ] {
            assert_eq!(
                patch(&repo.diff(Some(rev), false)),
                repo.sh(&format!("git diff '{rev}'")),
                "{rev}"
            );
        }
    }
}

#[test]
fn blame_follows_edits_commits_and_the_mailmap() {
    for repo in histories() {
        for step in [
            "true",
            "sed -e 3d -e 's/^7$/seven/' new > t; echo end >> t; mv t new",
            "save edit",
        ] {
            repo.sh(step);
            for lines in [Some(5..=9), None, Some(7..=7), Some(2..=99)] {
                repo.assert_blame("new", BlameQuery { rev: None, lines });
            }
        }
        repo.assert_blame(
            "old",
            BlameQuery {
                rev: Some("feature".into()),
                lines: None,
            },
        );
        repo.log(LogQuery::default());
        repo.sh("echo 'Mapped <tester@example.com>' > .mailmap");
        let hunks = repo
            .engine
            .blame(&"new".into(), &BlameQuery::default(), &Cancel::new())
            .unwrap()
            .hunks;
        assert_eq!(hunks[0].commit.as_ref().unwrap().author, "Mapped");
        assert_eq!(
            repo.engine
                .log(
                    &LogQuery {
                        limit: 1000,
                        ..LogQuery::default()
                    },
                    &Cancel::new()
                )
                .unwrap()
                .commits[0]
                .author,
            "Mapped"
        );
        repo.sh("git mv new newer");
        repo.assert_blame("newer", BlameQuery::default());
        assert!(matches!(
            repo.engine
                .blame(&".mailmap".into(), &BlameQuery::default(), &Cancel::new()),
            Err(Error::NotFound(_))
        ));
    }
}

#[test]
fn a_message_in_another_encoding_is_decoded() {
    for repo in histories() {
        repo.sh(r#"git -c i18n.commitEncoding=ISO-8859-1 commit --allow-empty -m "$(printf 'caf\351')""#);
        assert_eq!(
            subjects(
                &repo,
                LogQuery {
                    limit: 1,
                    ..LogQuery::default()
                }
            ),
            ["café"]
        );
    }
}

/// Commits with `date` as the author's raw date, which `git commit` might refuse.
fn commit_dated(repo: &Sandbox, date: &str) -> Date {
    repo.sh(&format!(
        r#"printf 'tree %s\nauthor A <a@b> {date}\ncommitter A <a@b> 1 +0000\n\nm\n' "$(git write-tree)" > ../commit
        git update-ref HEAD "$(git hash-object -t commit -w --literally ../commit)""#
    ));
    let (commit, _) = repo.engine.show("HEAD", None, &Cancel::new()).unwrap();
    commit.date
}

#[test]
fn far_dates_and_odd_offsets_are_shown_as_git_shows_them() {
    for repo in histories() {
        for raw in [
            "0 +0000",
            "1700000000 -0000",
            "1700000000 -0030",
            "1700000000 +5",
            "1700000000 +1500",
            "1700000000 -9959",
            "1700000000 +051800",
            "1700000000 +99999999999",
            "253402300799 +0000",
            "253402300799 +0001",
            "1700000000000 -0800",
            "67767976233532799 +0000",
        ] {
            let date = commit_dated(&repo, raw);
            let gits = repo.sh("git log -1 --format='%aI %as'");
            assert_eq!(gits, format!("{date} {}\n", date.day()), "{raw}");
        }
    }
}

#[test]
fn a_date_that_git_cannot_show_properly_is_still_iso_8601() {
    for repo in histories() {
        for (raw, shown) in [
            // Git prints the offset as `+00:90`.
            ("1700000000 +0090", "2023-11-14T23:43:20+01:30"),
            // Git exits with an error for these two.
            ("0 -0100", "1969-12-31T23:00:00-01:00"),
            (
                "9223372036854775807 +0100",
                "292277026596-12-04T15:30:07+01:00",
            ),
            // Git prints no date for these two.
            ("-5 +0100", "1970-01-01T00:00:00Z"),
            ("", "1970-01-01T00:00:00Z"),
        ] {
            assert_eq!(commit_dated(&repo, raw).to_string(), shown);
        }
    }
}

#[test]
fn a_bad_revision_gets_the_nearest_names() {
    for repo in histories() {
        let error = |rev| {
            repo.engine
                .show(rev, None, &Cancel::new())
                .unwrap_err()
                .to_string()
        };
        assert_eq!(
            error("featrue~1"),
            "unknown revision `featrue~1`; nearest: feature~1"
        );
        assert!(error("main~99").starts_with("`main` exists"));
        assert!(error("main@{u}").starts_with("`main` exists"));
        assert!(error("main..feature").contains("is a range"));
    }
}

#[test]
fn a_cancelled_call_stops_and_the_next_is_right() {
    for repo in histories() {
        let cancel = Cancel::new();
        cancel.cancel();
        repo.sh("touch untracked");
        assert!(matches!(
            repo.engine.status(None, &cancel),
            Err(Error::Cancelled)
        ));
        assert!(matches!(
            repo.engine.log(&LogQuery::default(), &cancel),
            Err(Error::Cancelled)
        ));
        repo.assert_status("after a cancelled scan");
    }
}
