//! Unusual repositories get git's answers, from whichever backend can give them.

use mcp_cli_git::{Backend, BlameQuery, DiffQuery, Error, LogQuery};
use vfs::{Cancel, watch};

use crate::sandbox::{Sandbox, patch};

const TWO_COMMITS: &str =
    "mkdir -p in out; seq 9 | tee in/a > out/b; save first; echo 10 >> in/a; save second";

#[track_caller]
fn assert_like_git(repo: &Sandbox, backend: Backend) {
    repo.assert_status_after_each(&["echo 11 >> in/a; echo new > in/new"]);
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
    repo.assert_status_after_each(&["git add -A"]);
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
            testkit::skip(&format!("a git that takes {option}"));
            continue;
        }
        repo.assert_status_after_each(&[TWO_COMMITS]);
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
        repo.assert_status_after_each(&[step]);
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
        repo.assert_status_after_each(&[step]);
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
        return testkit::skip("git-lfs");
    }
    repo.trust();
    repo.assert_status_after_each(&[
        "seq 99 > a.big; save first; touch a.big",
        "seq 99 | tr 1 2 > a.big",
    ]);
    assert_eq!(patch(&repo.diff(None, false)), repo.sh("git diff HEAD"));
}

#[test]
fn a_path_in_a_submodule_gets_that_submodules_answer() {
    for setup in ["true", "git -C lib update-index --split-index"] {
        let repo = Sandbox::new(
            "git init ../lib; (cd ../lib; mkdir d; seq 9 > d/a; echo '-- a/x' > 'd/b c'; seq 20 > d/old; echo KEY > d/.env; save inner)
            git submodule add ../lib lib; save outer; cd lib/d; echo 10 >> a; git rm -q 'b c'; git mv old new; echo 2 >> .env",
        );
        repo.sh(setup);
        let (file, folder, cancel) = ("lib/d/a".into(), "lib/d".into(), Cancel::new());
        let listed = |path| {
            let entries = repo.engine.status(Some(path), &cancel).unwrap().entries;
            Vec::from_iter(
                entries
                    .iter()
                    .map(|entry| format!("{} {}", entry.code(), entry.path)),
            )
        };
        assert_eq!(listed(&file), [" M lib/d/a"]);
        let (own, inside) = ("lib".into(), "lib/".into());
        assert_eq!(listed(&own), [" M lib"]);
        assert_eq!(listed(&inside).len(), 4);
        assert_eq!(
            repo.log(LogQuery {
                path: Some(file.clone()),
                ..LogQuery::default()
            }),
            repo.sh("git -C lib log --format=%H d/a")
        );
        assert_eq!(
            repo.engine.read_at("HEAD", &file, &cancel).unwrap(),
            repo.sh("seq 9").to_vec()
        );
        assert_eq!(
            repo.engine
                .blame(&file, &BlameQuery::default(), &cancel)
                .unwrap()
                .hunks
                .len(),
            2
        );
        assert!(matches!(
            repo.engine.read_at("HEAD", &"lib/d/.env".into(), &cancel),
            Err(Error::Denied(_))
        ));

        let query = DiffQuery {
            path: Some(folder),
            ..DiffQuery::default()
        };
        let diff = repo.engine.diff(&query, &cancel).unwrap();
        let gits = repo.sh("git -C lib diff HEAD --src-prefix=a/lib/ --dst-prefix=b/lib/ -- ':!d/.env' | sed 's,^rename [a-z]* ,&lib/,'");
        assert_eq!(patch(&diff), gits);
    }
}

#[test]
fn a_worktree_of_a_repository_elsewhere_is_not_read() {
    let repo = Sandbox::new(
        "echo 1 > a; save first; git init ../other; cd ../other; echo 2 > b; save other; git worktree add ../repo/tree",
    );
    let error = repo
        .engine
        .read_at("HEAD", &"tree/b".into(), &Cancel::new())
        .unwrap_err();
    assert!(error.to_string().contains("git -C tree"), "{error}");
}

#[test]
fn a_file_taken_out_of_the_index_is_compared_once() {
    for setup in [
        "true",
        "git config core.splitIndex true; git update-index --split-index",
        "git sparse-checkout set in",
    ] {
        let repo = Sandbox::new(
            r"mkdir in; seq 9 | tee same edited in/mode > gone; printf '\0' > binary; save first",
        );
        repo.sh(setup);
        repo.sh(
            "git rm -qr --cached .; echo 10 >> edited; chmod +x in/mode; rm gone; echo new > new",
        );
        let before = repo.sh("ls .git");
        let files = repo.diff(None, false).files;
        assert_eq!(repo.sh("ls .git"), before);
        let listed = Vec::from_iter(
            files
                .iter()
                .map(|file| format!("{} {}", file.status, file.path)),
        );
        assert_eq!(
            listed,
            ["M edited", "D gone", "M in/mode", "A new"],
            "{setup}"
        );
        repo.assert_diff_applies(setup);
    }
}
