//! The cached status notices every change that affects git's.

use mcp_cli_git::{Backend, Upstream};
use vfs::watch;

use crate::sandbox::{BOTH_BACKENDS, Sandbox, patch};

#[test]
fn ignore_rules_apply_at_once_wherever_they_are() {
    let repo = Sandbox::new(
        "mkdir -p d/keep; touch a.log d/b.log d/keep/c.log 'sp ' '#h'; echo x > .ignore; touch x",
    );
    repo.assert_status_after_each(&[
        "echo '*.log' > .gitignore",
        r"printf '\357\273\277!b.log\r\n' > d/.gitignore",
        r"printf 'sp\\ \n\\#h  \n' > .git/info/exclude",
        "echo x > ../rules; git config core.excludesFile \"$PWD/../rules\"",
        "echo y > ../rules",
        "echo '[core]' > ../included; git config --unset core.excludesFile; git config include.path ../../included",
        "echo x > ../rules; echo \"excludesFile = $PWD/../rules\" >> ../included",
        "rm .gitignore",
    ]);
}

#[test]
fn unusual_ignore_patterns_match_as_in_git() {
    let repo = Sandbox::new(
        r#"mkdir -p d/e; touch a '$a' '!a' '#a' ' a' 'a ' 'a  ' 'a\' '[a' "$(printf 'a\t')" d/a d/e/a"#,
    );
    // Each of these is a format for `printf`.
    for rules in [
        r"$a",
        r"\\$a",
        r"*a\n!$a",
        r"\\!a\n\\#a",
        r" a",
        r"a\\  ",
        r"a \\ ",
        r"a\\",
        r"a\\\\ ",
        r"a\t",
        r"[a",
        r"!\n/\n \n",
        r"a/",
        r"/a\r\n",
        r"d/**\n!d/e/\n!a",
        r"**/e",
        r"[[:punct:]]a",
        r"\377\376a\0\r\0\n\0*\0",
    ] {
        repo.assert_status_after_each(&[
            &format!("rm -f d/.gitignore; printf '{rules}' > .gitignore"),
            "mv .gitignore d",
        ]);
    }
}

#[test]
fn unusual_attribute_rules_apply_as_in_git() {
    let repo = Sandbox::new(
        "git config core.attributesFile \"$PWD/../global\"; mkdir d; echo 1 > kept; save first",
    );
    repo.sh(r#"printf 'x\r\n' | tee a 'b c' '!e' d/a > "$(printf 'd/\303\251')""#);
    // The files are the user's, the top folder's, a subfolder's and `info/attributes`.
    let files = [
        "../global",
        ".gitattributes",
        "d/.gitattributes",
        ".git/info/attributes",
    ];
    for rules in [
        ["* text", "a -text", "a text", "/a !text"],
        ["", r#""b c" text\n"d/\\303\\251" -diff"#, "", ""],
        ["", r"!e text\n\\!e -diff", "", ""],
        ["", r"\357\273\277 \ta\ttext\r\n  # a -text", "", ""],
        ["", r"a text in/valid\nb* -text=auto eol=lf", "", ""],
        ["", r"d/ text\nd -diff", "/a -diff", ""],
        ["", "* crlf", "a -crlf", "b* crlf=input"],
        ["[attr]m text", r"[attr]m -diff\n* m", "", ""],
        ["* m", "[attr]m -diff", "", "[attr]m text"],
        ["", "* m", "[attr]m text", ""],
        ["", r"[attr]m n text\n[attr]n m -diff\na m\nb* -m", "", ""],
        ["", r"[attr]binary text\n* binary", "a diff -text", ""],
    ] {
        for (file, text) in files.iter().zip(rules) {
            repo.sh(&format!("printf '{text}' > {file}"));
        }
        let ours = patch(&repo.diff(None, false));
        assert_eq!(ours, repo.patch_of_everything(), "{rules:?}");
    }
    assert_eq!(repo.engine.backend().unwrap(), Backend::Libgit2);
}

#[test]
fn a_tracked_file_under_an_ignore_rule_counts() {
    let repo = Sandbox::new(
        "echo out > .gitignore; mkdir -p out/deep; echo 1 > out/deep/kept; save first",
    );
    repo.assert_status_after_each(&[
        "git add -f out; git commit -m kept",
        "echo 2 > out/deep/kept; touch out/deep/other",
    ]);
    assert_eq!(repo.status().entries.len(), 1);
    repo.assert_status_after_each(&[
        "rm -r out",
        "git checkout out",
        "echo 3 >> out/deep/kept",
        "git rm -rf --cached out",
    ]);
}

#[test]
fn writes_that_keep_the_size_or_go_through_a_hard_link_are_seen() {
    let repo = Sandbox::new("echo 1 > a; ln a b; save first");
    repo.assert_status_after_each(&[
        "echo 2 > a",
        "git add a; echo 3 > a",
        "echo 1 > b",
        "git update-index --assume-unchanged b; echo 44 > b",
    ]);
}

#[test]
fn a_nested_repository_is_one_entry() {
    let repo = Sandbox::new("mkdir inner; touch inner/a; echo 1 > file; git add file");
    repo.assert_status_after_each(&[
        "mkdir inner/.git",
        "git -C inner init",
        "rm -rf inner/.git",
        "rm file; git init file; cd file; touch x; save x",
    ]);
}

#[test]
fn line_ends_are_converted_as_git_converts_them() {
    let repo = Sandbox::new(
        r"printf 'a\nb\nc\n' | tee a.txt b.bat > c.dat; printf 'x\r\n' > kept.txt; save first",
    );
    for step in [
        r"printf '* text=auto\n*.bat eol=crlf\n[attr]blob binary\n*.dat blob\n' > .gitattributes; touch kept.txt",
        r"printf 'a\r\nb\r\nc\r\n' | tee a.txt b.bat > c.dat",
        "git add -A; touch a.txt b.bat",
        r"printf 'a\r\nB\r\nc\r\n' > a.txt; printf 'y\r\n' > kept.txt; printf 'n\r\n' > new.txt",
        r"git rm -f .gitattributes; git config core.autocrlf input; printf 'a\r\nb\r\nC\r\n' > b.bat",
    ] {
        repo.assert_status_after_each(&[step]);
        assert_eq!(
            patch(&repo.diff(None, false)),
            repo.patch_of_everything(),
            "{step}"
        );
    }
    assert_eq!(repo.engine.backend().unwrap(), Backend::Libgit2);
}

#[test]
fn odd_names_and_contents_give_gits_patch() {
    let repo = Sandbox::new(
        r#"printf 'no end' > 'q"uote'; printf 'a\0b' > bin; printf '\351\n' > latin; : > empty; save first"#,
    );
    repo.assert_status_after_each(&[r#"printf x >> 'q"uote'; echo >> bin; echo >> latin; rm empty; echo 1 > ./-n; echo 2 > "$(printf 'n\nl\a\v\\\177\377')""#]);
    assert_eq!(patch(&repo.diff(None, false)), repo.patch_of_everything());
    repo.sh("git add -A; git config diff.renameLimit 9");
    assert_eq!(patch(&repo.diff(None, true)), repo.sh("git diff --cached"));
    assert!(
        repo.diff(None, true)
            .files
            .iter()
            .any(|file| file.path.as_bytes() == b"n\nl\x07\x0b\\\x7f\xff")
    );
}

#[test]
fn a_long_function_name_is_cut_as_git_cuts_it() {
    let repo = Sandbox::new(
        "printf 'f%078d (int a)\\n' 0 > a.c; seq 9 >> a.c; save first; echo 10 >> a.c",
    );
    assert_eq!(patch(&repo.diff(None, false)), repo.sh("git diff"));
}

#[test]
fn modes_are_ignored_when_the_configuration_says_so() {
    Sandbox::new("echo 1 > a; save first").assert_status_after_each(&[
        "chmod +x a",
        "git config core.fileMode false",
        "git config core.fileMode true",
    ]);
}

#[test]
fn the_branch_its_upstream_and_an_operation_are_reported() {
    for setup in BOTH_BACKENDS {
        let repo = Sandbox::new(setup);
        assert_eq!(
            (repo.status().branch.as_deref(), repo.status().head),
            (Some("main"), None)
        );
        repo.sh(
            "echo 1 > a; save one; git branch base; echo 2 > a; save two; echo 3 > a; save three
            git checkout base; echo 4 > a; save four; git checkout main; git branch -u base",
        );
        assert_eq!(
            repo.status().upstream,
            Some(Upstream {
                name: "base".into(),
                ahead_behind: Some((2, 1))
            })
        );
        repo.assert_status_after_each(&["! git merge base"]);
        assert_eq!(repo.status().operation.as_deref(), Some("merge"));
        assert!(repo.status().entries[0].is_conflict());
        assert_eq!(patch(&repo.diff(None, false)), repo.sh("git diff HEAD"));
        repo.assert_status_after_each(&["git merge --abort", "! git rebase base"]);
        assert_eq!(
            (repo.status().branch, repo.status().operation.as_deref()),
            (None, Some("rebase 1/2 of main"))
        );
        repo.assert_status_after_each(&["git rebase --abort; git update-ref -d refs/heads/base"]);
        assert_eq!(repo.status().upstream.unwrap().ahead_behind, None);
    }
}

#[test]
fn without_events_the_status_is_still_right() {
    let repo =
        Sandbox::new("mkdir d; echo 1 > d/a; save first").beside("repo", watch::Backend::None);
    repo.assert_status_after_each(&[
        "echo 2 > d/a",
        "mv d e",
        "git add -A",
        "git commit -m moved",
    ]);
}

#[test]
fn more_events_than_the_queue_holds_lose_nothing() {
    let _turn = crate::sandbox::EVENT_QUEUE.lock();
    let repo = Sandbox::new("echo 1 > a; echo 1 > b; echo b > .ignore; save first");
    let queue = std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .map_or(0, |text| text.trim().parse().unwrap());
    repo.assert_status("before");
    for _ in 0..queue.min(100_000) / 2 + 1 {
        std::fs::write(repo.root.join("a"), "2\n").unwrap();
    }
    repo.assert_status_after_each(&["echo 2 > b"]);
}

#[test]
fn a_repository_may_come_go_and_be_made_again() {
    let repo = Sandbox::empty();
    assert!(matches!(
        repo.engine.backend(),
        Err(mcp_cli_git::Error::NotARepository(_))
    ));
    repo.sh("git init; echo 1 > a; save first");
    repo.assert_status_after_each(&[
        "cd ..; rm -rf repo; git init repo; cd repo; touch b c; git add b",
        "touch d",
        "rm -rf .git; git init",
    ]);
}

#[test]
fn a_root_below_the_top_sees_only_its_own_paths() {
    for setup in BOTH_BACKENDS {
        let top = Sandbox::new(&format!(
            "{setup}\nmkdir sub; echo '*.o' > .gitignore; echo 1 | tee a > sub/a; save first; echo 2 > a; save second"
        ));
        let sub = top.beside("repo/sub", watch::Backend::Native);
        assert!(sub.status().entries.is_empty());
        top.sh("echo 3 | tee a sub/a sub/b.o > sub/c");
        let paths: Vec<_> = sub
            .status()
            .entries
            .iter()
            .map(|entry| entry.path.to_string())
            .collect();
        assert_eq!(paths, ["a", "c"]);
        assert_eq!(
            sub.diff(None, false)
                .files
                .iter()
                .map(|file| file.path.to_string())
                .collect::<Vec<_>>(),
            paths
        );
        assert_eq!(
            top.sh("git log --format=%H sub"),
            sub.log(mcp_cli_git::LogQuery::default())
        );
    }
}

#[test]
fn past_a_million_pairs_only_identical_files_are_renames() {
    let repo = Sandbox::new("");
    let write = |name: &str, end: &str| {
        for number in 0..1001 {
            let text = format!("line of {number}\n").repeat(9) + end;
            std::fs::write(repo.root.join(format!("{name}{number}")), text).unwrap();
        }
    };
    write("old", "");
    repo.sh("seq 9 > same; save first; rm old*; mv same moved");
    write("new", "end\n");
    repo.assert_status_after_each(&["git add -A"]);
    let entries = repo.status().entries;
    assert_eq!(
        entries.iter().filter(|entry| entry.from.is_some()).count(),
        1
    );
}
