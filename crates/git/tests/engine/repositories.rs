//! Unusual repositories get git's answers, from whichever backend can give them.

use mcp_cli_git::{Backend, BlameQuery, LogQuery};
use vfs::{Cancel, watch};

use crate::sandbox::{Sandbox, patch};

const TWO_COMMITS: &str =
    "mkdir -p in out; seq 9 | tee in/a > out/b; save first; echo 10 >> in/a; save second";

#[track_caller]
fn assert_like_git(repo: &Sandbox, backend: Backend) {
    repo.follow(&["echo 11 >> in/a; echo new > in/new"]);
    assert_eq!(repo.engine.backend().unwrap(), backend);
    repo.assert_diff_applies("");
    assert_eq!(
        repo.sh("git log --format=%H"),
        repo.log(LogQuery::default())
    );
    assert_eq!(
        repo.sh("git log --format=%H --follow in/a"),
        repo.log(LogQuery {
            path: Some("in/a".into()),
            ..LogQuery::default()
        })
    );
    let (commit, diff) = repo.engine.show("HEAD", None, &Cancel::new()).unwrap();
    assert_eq!(
        repo.sh("git log -1 --format='%H %aI %s'"),
        format!("{} {} {}\n", commit.id, commit.date, commit.subject)
    );
    assert_eq!(patch(&diff), repo.sh("git show --format="));
    assert_eq!(
        repo.engine
            .read_at("HEAD", &"in/a".into(), &Cancel::new())
            .unwrap(),
        repo.sh("git show HEAD:in/a").to_vec()
    );
    repo.assert_blame("in/a", BlameQuery::default());
    repo.follow(&["git add -A"]);
    assert_eq!(patch(&repo.diff(None, true)), repo.sh("git diff --cached"));
}

#[test]
fn a_feature_that_is_turned_on_later_switches_the_backend() {
    for (setup, backend) in [
        ("git checkout --detach", Backend::Libgit2),
        (
            "git config feature.manyFiles true; git update-index --force-write-index; git gc",
            Backend::Libgit2,
        ),
        (
            "git sparse-checkout set in",
            Backend::Program("sparse checkout"),
        ),
        (
            "git sparse-checkout set --sparse-index in",
            Backend::Program("sparse checkout"),
        ),
        (
            "git update-index --split-index",
            Backend::Program("split index"),
        ),
        (
            "echo 1 > later; git add -N later",
            Backend::Program("intent-to-add"),
        ),
        ("git replace --graft HEAD", Backend::Program("replace refs")),
    ] {
        let repo = Sandbox::new(TWO_COMMITS);
        repo.assert_status("before");
        repo.log(LogQuery::default());
        repo.sh(setup);
        assert_like_git(&repo, backend);
    }
}

#[test]
fn newer_formats_go_to_the_program() {
    for (option, reason) in [
        ("--object-format=sha256", "SHA-256"),
        ("--ref-format=reftable", "reftable"),
    ] {
        let repo = Sandbox::empty();
        if !repo
            .try_sh(&format!("git init {option}"), b"")
            .status
            .success()
        {
            eprintln!("skipped: this git has no {option}");
            continue;
        }
        repo.follow(&[TWO_COMMITS]);
        assert_like_git(&repo, Backend::Program(reason));
    }
}

#[test]
fn shallow_and_partial_clones_and_linked_worktrees() {
    let origin = Sandbox::new(TWO_COMMITS);
    origin.sh("git config uploadpack.allowFilter true; git worktree add ../linked
        git clone --depth 1 \"file://$PWD\" ../shallow; git clone --filter=blob:none \"file://$PWD\" ../partial");
    let [linked, shallow, partial] =
        ["linked", "shallow", "partial"].map(|name| origin.beside(name, watch::Backend::Native));
    assert_like_git(&linked, Backend::Libgit2);
    assert_like_git(&shallow, Backend::Libgit2);
    shallow.sh("git fetch --unshallow");
    assert_eq!(shallow.log(LogQuery::default()).lines().count(), 2);

    partial.sh("git config remote.origin.uploadpack 'touch ../fetched; git-upload-pack'; git config remote.origin.url ../repo");
    let old = || {
        partial
            .engine
            .read_at("HEAD~", &"in/a".into(), &Cancel::new())
    };
    origin.sh("echo 12 >> in/a; save third");
    partial.sh("git fetch; rm ../fetched");
    let missing = partial
        .engine
        .show("origin/main", None, &Cancel::new())
        .unwrap_err()
        .to_string();
    assert!(missing.contains("mcp-cli trust"), "{missing}");
    partial.sh("test ! -e ../fetched");
    partial.trust();
    assert!(
        old().is_ok()
            && partial
                .engine
                .show("origin/main", None, &Cancel::new())
                .is_ok()
    );
    assert_like_git(&partial, Backend::Program("partial clone"));
}

#[test]
fn a_submodule_changes_with_its_head_and_its_files() {
    let repo = Sandbox::new(
        "git init ../lib; (cd ../lib; echo 1 > a; save first); git submodule add ../lib lib; save first",
    );
    for step in [
        "touch lib/untracked",
        "echo 2 > lib/a",
        "git config submodule.lib.ignore dirty",
        "cd lib; save second",
        "git config submodule.lib.ignore all",
        "git config --unset submodule.lib.ignore; git add lib; echo 3 > lib/a",
        "git submodule deinit -f lib",
        "rmdir lib",
    ] {
        repo.follow(&[step]);
        assert_eq!(
            patch(&repo.diff(None, false)),
            repo.sh("git diff HEAD"),
            "{step}"
        );
    }
    assert_eq!(repo.engine.backend().unwrap(), Backend::Libgit2);
}

#[test]
fn filtered_and_recoded_files_get_gits_answer() {
    let repo = Sandbox::new(
        r"printf '*.up filter=upper\n*.16 working-tree-encoding=UTF-16LE\n*.id ident\n' > .gitattributes
        echo abc > a.up; printf 'a\0\n\0' > b.16; echo '$Id: 1 $' > c.id; save first",
    );
    for step in [
        "echo aBc > a.up; touch b.16; echo '$Id: 2 $' > c.id",
        r"echo abd > a.up; printf 'b\0\n\0' > b.16; echo new > new.up",
    ] {
        repo.follow(&[step]);
        repo.assert_diff_applies(step);
        repo.assert_blame("a.up", BlameQuery::default());
    }
}

#[test]
fn git_lfs_files_are_compared_as_pointers() {
    let repo = Sandbox::new("");
    if !repo
        .try_sh(
            "git lfs install --local --skip-repo && git lfs track '*.big'",
            b"",
        )
        .status
        .success()
    {
        return eprintln!("skipped: git-lfs is not installed");
    }
    repo.trust();
    repo.follow(&[
        "seq 99 > a.big; save first; touch a.big",
        "seq 99 | tr 1 2 > a.big",
    ]);
    assert_eq!(patch(&repo.diff(None, false)), repo.sh("git diff HEAD"));
}

#[test]
fn a_file_in_a_submodule_is_not_called_unchanged() {
    let repo = Sandbox::new(
        "git init ../lib; (cd ../lib; echo 1 > a; save first); git submodule add ../lib lib; save first; echo 2 > lib/a",
    );
    let (path, cancel) = ("lib/a".into(), Cancel::new());
    let errors = [
        repo.engine.status(Some(&path), &cancel).err(),
        repo.engine.read_at("HEAD", &path, &cancel).err(),
    ];
    assert!(
        errors.iter().all(|error| error
            .as_ref()
            .is_some_and(|error| error.to_string().contains("git -C lib"))),
        "{errors:?}"
    );
    assert_eq!(
        repo.engine
            .status(Some(&"lib".into()), &cancel)
            .unwrap()
            .entries
            .len(),
        1
    );
}
