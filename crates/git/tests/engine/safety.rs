//! Nothing is written, nothing untrusted runs, and nothing denied is shown.

use bstr::ByteSlice;
use mcp_cli_git::{
    BlameQuery, DiffQuery, Error, Git, LogQuery, MAX_FILE_BYTES, MAX_PATCH_BYTES, Withheld,
};
use vfs::{Cancel, Vfs, watch};

use crate::sandbox::{BOTH_BACKENDS, Sandbox, patch};

fn ask_everything(repo: &Sandbox) {
    let cancel = Cancel::new();
    repo.status();
    repo.diff(None, false);
    repo.diff(None, true);
    repo.log(LogQuery {
        find: Some("1".into()),
        ..LogQuery::default()
    });
    repo.log(LogQuery {
        path: Some("a".into()),
        lines: Some(1..=1),
        ..LogQuery::default()
    });
    repo.engine.show("HEAD", None, &cancel).unwrap();
    repo.engine
        .blame(&"a".into(), &BlameQuery::default(), &cancel)
        .unwrap();
}

#[test]
fn the_repository_is_never_written_and_its_lock_is_not_needed() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(&format!(
            "{setup}; echo 1 | tee a > b; save first; touch -t 200101010000 a; echo 2 > b; touch .git/index.lock"
        ));
        let snapshot = || repo.sh("ls -liR .git; find .git -type f -exec cksum {} +");
        let before = snapshot();
        ask_everything(&repo);
        assert_eq!(snapshot(), before);
    }
}

#[test]
fn a_repositorys_own_commands_wait_for_trust() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(&format!(
            r#"{setup}; git init ../lib; (cd ../lib; echo 1 > a; echo 'a filter=inner' > .gitattributes; save first)
            git submodule add ../lib lib; echo 'a filter=o=wn diff=own' > .gitattributes; echo 1 > a; save first
            note="touch '$PWD/../ran'; cat"
            git -C lib config filter.inner.clean "touch '$PWD/../ran' '$PWD/../inner-ran'; cat"
            for key in filter.o=wn.clean diff.own.textconv diff.own.command diff.external core.fsmonitor core.pager; do
                git config "$key" "$note"
            done
            git config filter.o=wn.required true; touch -t 200101010000 a lib/a"#
        ));
        ask_everything(&repo);
        repo.sh("test ! -e ../ran");
        assert!(repo.status().skipped_filters.contains(&"o=wn".to_owned()));
        repo.trust();
        assert!(!repo.status().skipped_filters.contains(&"o=wn".to_owned()));
        repo.sh("test -e ../ran; test ! -e ../inner-ran");
    }
}

#[test]
fn an_option_is_not_a_revision() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(&format!("{setup}; echo 1 > a; save first"));
        for rev in ["--output=x", "HEAD..--output=x", "HEAD\0"] {
            let (cancel, some) = (Cancel::new(), Some(rev.to_owned()));
            let errors = [
                repo.engine
                    .diff(
                        &DiffQuery {
                            rev: some.clone(),
                            ..DiffQuery::default()
                        },
                        &cancel,
                    )
                    .err(),
                repo.engine
                    .log(
                        &LogQuery {
                            rev: some.clone(),
                            ..LogQuery::default()
                        },
                        &cancel,
                    )
                    .err(),
                repo.engine.show(rev, None, &cancel).err(),
                repo.engine
                    .blame(
                        &"a".into(),
                        &BlameQuery {
                            rev: some,
                            lines: None,
                        },
                        &cancel,
                    )
                    .err(),
            ];
            assert!(
                errors
                    .iter()
                    .all(|error| matches!(error, Some(Error::BadRequest(_)))),
                "{errors:?}"
            );
        }
        assert_eq!(
            repo.log(LogQuery {
                path: Some("--output=x".into()),
                ..LogQuery::default()
            }),
            ""
        );
        repo.sh("test ! -e x");
    }
}

#[test]
fn a_denied_files_content_is_in_no_answer() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(&format!(
            "{setup}; {{ seq 20; echo secret; }} > .env; save first; git mv .env plain; seq 20 > plain; save moved; echo secret > id_rsa"
        ));
        let cancel = Cancel::new();
        let shown = |rev| repo.engine.show(rev, None, &cancel);
        for diff in [
            repo.diff(None, false),
            repo.diff(Some("HEAD~"), false),
            shown("HEAD").unwrap().1,
            shown("HEAD~").unwrap().1,
        ] {
            assert!(!patch(&diff).contains_str("secret"));
            assert!(
                diff.files
                    .iter()
                    .any(|file| file.patch == Err(Withheld::Denied))
            );
        }
        for path in [None, Some("plain".into())] {
            assert_eq!(
                repo.log(LogQuery {
                    find: Some("secret".into()),
                    path,
                    ..LogQuery::default()
                }),
                ""
            );
        }
        assert!(matches!(
            repo.engine.read_at("HEAD~", &".env".into(), &cancel),
            Err(Error::Denied(_))
        ));
        assert!(matches!(
            repo.engine
                .blame(&"id_rsa".into(), &BlameQuery::default(), &cancel),
            Err(Error::Denied(_))
        ));
        let blob = repo.sh("git rev-parse HEAD~:.env").to_string();
        assert!(shown("HEAD~:.env").is_err() && shown(blob.trim()).is_err());
    }
}

#[test]
fn a_cached_search_is_not_shown_to_a_caller_with_a_longer_deny_list() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(&format!("{setup}; echo secret > notes; save first"));
        let rules = policy::Rules {
            deny: vec!["notes".to_owned()],
            ..Default::default()
        };
        let vfs = Vfs::open(&repo.root, watch::Backend::None).unwrap();
        let vfs = vfs.with_policy(policy::Policy::new(&repo.root, rules).unwrap());
        let query = LogQuery {
            find: Some("secret".into()),
            limit: 9,
            ..LogQuery::default()
        };
        let found = |engine: &Git| engine.log(&query, &Cancel::new()).unwrap().commits.len();
        assert_eq!(found(&repo.engine), 1);
        assert_eq!(found(&repo.engine.with_vfs(vfs)), 0);
    }
}

#[test]
fn a_huge_file_is_listed_without_being_read() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(&format!("{setup}; echo 1 > a; save first; mkfifo pipe"));
        std::fs::File::create(repo.root.join("huge"))
            .unwrap()
            .set_len(64 * MAX_FILE_BYTES as u64)
            .unwrap();
        let files = repo.diff(None, false).files;
        assert_eq!(
            (files.len(), &files[0].patch),
            (1, &Err(Withheld::TooLarge))
        );
    }
}

#[test]
fn past_the_limit_on_patch_text_files_keep_their_counts() {
    let repo = Sandbox::new("");
    let line = "x".repeat(MAX_PATCH_BYTES / 3) + "\n";
    ["a", "b", "c"]
        .iter()
        .for_each(|name| std::fs::write(repo.root.join(name), &line).unwrap());
    let files = repo.diff(None, false).files;
    assert_eq!(
        files
            .iter()
            .map(|file| (file.added, file.patch.is_ok()))
            .collect::<Vec<_>>(),
        [(1, true), (1, true), (1, false)]
    );
}

#[test]
fn a_huge_file_at_a_revision_and_a_huge_output_are_refused() {
    let repo = Sandbox::new("git config core.compression 1");
    std::fs::write(repo.root.join("huge"), "x".repeat(MAX_FILE_BYTES + 1)).unwrap();
    repo.sh("save first; for copy in $(seq 8); do git update-index --add --cacheinfo 100644,$(git rev-parse :huge),copy$copy; done");
    for setup in BOTH_BACKENDS {
        repo.sh(setup);
        assert!(matches!(
            repo.engine.read_at("HEAD", &"huge".into(), &Cancel::new()),
            Err(Error::TooLarge { .. })
        ));
        let blame = repo
            .engine
            .blame(&"huge".into(), &Default::default(), &Cancel::new());
        assert!(matches!(blame, Err(Error::TooLarge { .. })));
    }
    let staged = repo.engine.diff(
        &DiffQuery {
            staged: true,
            ..DiffQuery::default()
        },
        &Cancel::new(),
    );
    assert!(matches!(staged, Err(Error::TooLarge { .. })));
}
