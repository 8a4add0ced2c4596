//! The `git.*` methods, the `git` tool and `mcp-cli git`, through a real daemon.
//!
//! The engine's own tests compare it with git on many more kinds of repository.

mod completeness;
mod conditions;
mod diffs;
mod filters;
mod nested;
mod revisions;

use testkit::{Output, Project, Rpc, Value, json};

const FIRST: &str =
    "fn one() {\n    1;\n}\n\n// a\n// b\n// c\n// d\n// e\n// f\n// g\n\nfn two() {\n    2;\n}\n";

/// Runs a script in the root, in which `save MESSAGE` commits everything.
#[track_caller]
fn sh(project: &Project, script: &str) -> String {
    let script = format!("save() {{ git add -A && git commit -qm \"$1\"; }}\n{script}");
    Output::of(project.command("sh").args(["-ec", &script]), b"").ok()
}

/// Gives the project that `script` makes twice: for libgit2, and for the `git` program.
fn both_backends(script: &str) -> impl Iterator<Item = Project> {
    ["", "[diff]\nrenameLimit = 999\n"]
        .into_iter()
        .map(move |setting| {
            let project = Project::new();
            let config = format!(
                "[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n{setting}"
            );
            project.write(project.home.join(".gitconfig"), config);
            sh(&project, script);
            project
        })
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Two commits; the second changes `two`.
fn project() -> Project {
    let project = Project::with_files(&[("src/lib.rs", FIRST), ("notes.txt", "old\n")]);
    project.commit("Start");
    project.write("src/lib.rs", FIRST.replace("2;", "needle;"));
    project.commit("Change two\n\nIt was too even.");
    project
}

fn id(project: &Project, rev: &str) -> String {
    project.git(&["rev-parse", rev]).trim().to_owned()
}

/// A commit as the tool heads it.
fn headline(project: &Project, rev: &str) -> String {
    project
        .git(&["log", "-1", "--abbrev=10", "--format=%h %as %an: %s", rev])
        .trim()
        .to_owned()
}

#[track_caller]
fn tool(rpc: &mut Rpc, arguments: Value) -> String {
    rpc.tool("git", arguments).ok()
}

fn numbered(count: usize) -> String {
    (0..count)
        .map(|number| format!("line {number}\n"))
        .collect()
}

#[test]
fn the_methods_give_gits_answers() {
    let project = project();
    let mut rpc = project.rpc();
    assert_eq!(
        rpc.call("daemon.status", json!({}))["git"],
        json!({"backend": "libgit2"})
    );
    assert_eq!(rpc.call("git.status", json!({}))["entries"], json!([]));
    project.git(&["mv", "notes.txt", "moved.txt"]);
    project.write("src/lib.rs", project.read("src/lib.rs") + "// end\n");
    project.write("new/file", "new\n");

    let status = rpc.call("git.status", json!({}));
    assert_eq!(status["branch"], "main");
    let entries = json!([{"path": "moved.txt", "xy": "R ", "from": "notes.txt"}, {"path": "src/lib.rs", "xy": " M"}, {"path": "new/file", "xy": "??"}]);
    assert_eq!(status["entries"], entries);
    assert_eq!(
        rpc.call("git.diff", json!({"staged": true}))["patch"],
        project.git(&["diff", "--cached"])
    );
    let diff = rpc.call("git.diff", json!({}));
    project.git(&["add", "-A"]);
    assert_eq!(diff["patch"], project.git(&["diff", "HEAD"]));
    assert_eq!(
        diff["files"][1],
        json!({"path": "new/file", "status": "A", "added": 1, "removed": 0})
    );

    let log = rpc.call("git.log", json!({"limit": 1, "skip": 1}));
    assert_eq!(
        (&log["commits"][0]["id"], &log["truncated"]),
        (&json!(id(&project, "HEAD~")), &json!(false))
    );
    let show = rpc.call("git.show", json!({"rev": "HEAD"}));
    assert_eq!(
        (&show["subject"], &show["body"]),
        (&json!("Change two"), &json!("It was too even."))
    );
    assert_eq!(show["patch"], project.git(&["show", "--format="]));
    let blame = rpc.call("git.blame", json!({"path": "src/lib.rs", "start_line": 14}));
    let ids: Vec<_> = blame["hunks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hunk| hunk["id"].as_str().unwrap())
        .collect();
    assert_eq!(
        ids,
        [id(&project, "HEAD"), id(&project, "HEAD~"), "0".repeat(40)]
    );
}

#[test]
fn errors_have_their_kinds_and_name_a_remedy() {
    let bare = Project::with_files(&[("a", "1\n")]);
    assert_eq!(
        bare.rpc().fail("git.status", json!({})).kind,
        "not_a_repository"
    );
    assert_eq!(
        bare.rpc().call("fs.read", json!({"path": "a"}))["content"],
        "1\n"
    );

    let project = project();
    let mut rpc = project.rpc();
    for (method, params, kind) in [
        ("git.diff", json!({"rev": "--output=x"}), "bad_params"),
        ("git.show", json!({"rev": "mian"}), "not_found"),
        ("git.log", json!({"path": "../elsewhere"}), "outside_root"),
        ("git.blame", json!({"path": ".env"}), "denied"),
        ("git.blame", json!({"path": "gone.rs"}), "not_found"),
        ("git.blame", json!({"path": "src"}), "bad_params"),
        (
            "git.blame",
            json!({"path": "notes.txt", "start_line": 9}),
            "bad_params",
        ),
    ] {
        assert_eq!(
            rpc.fail(method, params.clone()).kind,
            kind,
            "{method} {params}"
        );
    }
    assert!(!project.path("x").exists());
    for (arguments, remedy) in [
        (json!({"op": "log", "rev": "mian~1"}), "main~1"),
        (json!({"op": "log", "path": "src/lbi.rs"}), "src/lib.rs"),
        (
            json!({"op": "blame", "path": "src/lib.rs#twoo"}),
            "Nearest: #two",
        ),
        (
            json!({"op": "show", "rev": "HEAD:notes.txt"}),
            "read notes.txt@HEAD",
        ),
        (json!({"op": "diff", "find": "x"}), "op=log"),
        (
            json!({"op": "diff", "rev": "staged", "path": "src/lib.rs#two"}),
            "give the file",
        ),
    ] {
        let error = rpc.tool("git", arguments).err();
        assert!(error.contains(remedy), "{error}");
    }
}

#[test]
fn history_takes_symbols_and_ranges_as_the_worktree_has_them() {
    let project = project();
    let mut rpc = project.rpc();
    let (new, old) = (headline(&project, "HEAD"), headline(&project, "HEAD~"));
    project.write(
        "src/lib.rs",
        format!("// top\n{}", project.read("src/lib.rs")),
    );
    assert_eq!(
        tool(&mut rpc, json!({"op": "log", "path": "src/lib.rs#two"})),
        format!("{new}\n{old}")
    );
    assert_eq!(
        tool(&mut rpc, json!({"op": "log", "path": "src/lib.rs#one"})),
        old
    );
    assert_eq!(tool(&mut rpc, json!({"op": "log", "find": "needle"})), new);
    assert_eq!(
        tool(&mut rpc, json!({"op": "log", "limit": 1})),
        format!("{new}\n1 commit shown; skip=1 gives older ones")
    );
    assert_eq!(
        tool(
            &mut rpc,
            json!({"op": "blame", "path": "src/lib.rs@HEAD~#two"})
        ),
        format!("src/lib.rs@HEAD~:13-15\n{old} [13-15]")
    );
    let blame = tool(&mut rpc, json!({"op": "blame", "path": "src/lib.rs"}));
    assert!(
        blame.starts_with("src/lib.rs:1-16\nnot committed [1]\n")
            && blame.contains(&format!("{old} [2-14,16]")),
        "{blame}"
    );
    assert!(tool(&mut rpc, json!({"op": "show"})).starts_with(&format!(
        "{new}\n\nIt was too even.\n\nM src/lib.rs +1 -1\n@@ "
    )));
    let part = tool(
        &mut rpc,
        json!({"op": "diff", "rev": "HEAD~", "path": "src/lib.rs#two"}),
    );
    assert!(
        part.contains("+    needle;")
            && !part.contains("// top")
            && part.contains("1 hunk outside"),
        "{part}"
    );
}

#[test]
fn a_long_status_puts_conflicts_first_and_counts_crowded_folders() {
    let project = project();
    project.git(&["checkout", "-qb", "side", "HEAD~"]);
    project.write("src/lib.rs", FIRST.replace("2;", "other;"));
    project.commit("Differ");
    project.git(&["branch", "-u", "main"]);
    Output::of(project.command("git").args(["merge", "main"]), b"");
    project.write("notes.txt", "new\n");
    (0..100).for_each(|number| project.write(format!("out/deep/{number}"), ""));
    ["out/a", "few/a", "few/b"]
        .iter()
        .for_each(|path| project.write(path, ""));

    let mut rpc = project.rpc();
    let expected = format!(
        "side at {}, 1 ahead of and 1 behind main; merge in progress; 1 conflict\nUU src/lib.rs\n M notes.txt\n\
         ?? few/a\n?? few/b\n?? out/a\n?? out/deep/ (100 files)\n105 files in all; give a folder as path to list it",
        &id(&project, "HEAD")[..10]
    );
    assert_eq!(tool(&mut rpc, json!({"op": "status"})), expected);
    assert_eq!(
        tool(&mut rpc, json!({"op": "status", "path": "out/deep/"}))
            .lines()
            .count(),
        101
    );
    assert_eq!(
        rpc.call("git.status", json!({"compact": true}))["folders"],
        json!([{"path": "out/deep", "xy": "??", "count": 100}])
    );
}

#[test]
fn a_diff_over_the_budget_counts_every_file_and_shows_source_first() {
    let project = project();
    project.write("Cargo.lock", numbered(100));
    project.write(
        "api.rs",
        "// Code generated by a tool. DO NOT EDIT.\n".to_owned() + &numbered(100),
    );
    project.write("big.txt", numbered(900));
    project.write("zed.rs", numbered(100));
    project.write(".env", "secret\n");
    let mut rpc = project.rpc();
    let diff = tool(&mut rpc, json!({"op": "diff", "max": 450}));
    let list = "5 files +1201\nA .env (on the deny list)\nA Cargo.lock +100\nA api.rs +101\nA big.txt +900\nA zed.rs +100\n\nA zed.rs\n@@ ";
    assert!(
        diff.starts_with(list)
            && diff.ends_with("1 of 4 patches shown; give a file or folder as path for the others"),
        "{diff}"
    );

    let (mut lines, mut skip) = (String::new(), 0);
    loop {
        let page = tool(
            &mut rpc,
            json!({"op": "diff", "path": "big.txt", "max": 450, "skip": skip}),
        );
        lines.extend(
            page.lines()
                .filter_map(|line| Some(format!("{}\n", line.strip_prefix('+')?))),
        );
        let Some((_, next)) = page.rsplit_once("skip=") else {
            break;
        };
        skip = next.split(' ').next().unwrap().parse().unwrap();
    }
    assert_eq!(lines, numbered(900));
}

#[test]
fn a_patch_that_would_pass_the_frame_is_left_out_whole() {
    let project = project();
    project.write("huge", "\u{1}".repeat(3 << 20));
    project.write("small", "1\n");
    let diff = project.rpc().call("git.diff", json!({}));
    assert_eq!(
        (&diff["truncated"], &diff["files"][0]["omitted"]),
        (&json!(true), &json!("too_large"))
    );
    assert!(
        diff["patch"]
            .as_str()
            .unwrap()
            .starts_with("diff --git a/small b/small\n")
    );
}

#[test]
fn an_ordinary_repository_needs_no_git_program() {
    let project = project();
    Output::of(
        project
            .cli_command()
            .env("PATH", &project.home)
            .args(["call", "ping"]),
        b"",
    )
    .ok();
    project.write("notes.txt", "new\n");
    let mut rpc = project.rpc();
    for (op, expected) in [
        ("status", " M notes.txt"),
        ("diff", "+new"),
        ("log", "Start"),
        ("show", "Start"),
    ] {
        let rev = (op == "show").then_some("HEAD~");
        assert!(
            tool(&mut rpc, json!({"op": op, "path": "notes.txt", "rev": rev})).contains(expected),
            "{op}"
        );
    }
    assert_eq!(
        rpc.call("git.blame", json!({"path": "src/lib.rs"}))["hunks"][1]["id"],
        id(&project, "HEAD")
    );
    project.git(&["update-index", "--split-index"]);
    assert_eq!(
        rpc.call("daemon.status", json!({}))["git"],
        json!({"backend": "git", "reason": "split index"})
    );
    assert_eq!(rpc.fail("git.status", json!({})).kind, "unavailable");
}

#[test]
fn the_command_line_tells_paths_from_revisions() {
    let project = project();
    let (new, old) = (headline(&project, "HEAD"), headline(&project, "HEAD~"));
    assert!(project.cli(&["git"]).ok().ends_with("\nclean\n"));
    assert_eq!(
        project.cli(&["git", "log", "notes.txt"]).ok(),
        format!("{old}\n")
    );
    assert_eq!(
        project.cli(&["git", "log", "HEAD~..", "--", "src"]).ok(),
        format!("{new}\n")
    );
    assert_eq!(
        project.cli(&["git", "blame", "src/lib.rs:14"]).ok(),
        format!("src/lib.rs:14-14\n{new} [14]\n")
    );
    assert_eq!(
        project.cli(&["git", "diff", "--staged"]).ok(),
        "no staged changes\n"
    );
    assert_eq!(project.cli(&["git", "show", "nothing"]).code, Some(1));
}

#[test]
fn a_hunk_names_the_symbols_that_it_changes() {
    let class =
        "class A:\n    def f(self):\n        return 1\n\n    def g(self):\n        return 2\n";
    let project = Project::with_files(&[("a.py", class)]);
    project.commit("Start");
    let mut rpc = project.rpc();
    let mut header = |arguments| {
        tool(&mut rpc, arguments)
            .lines()
            .find(|line| line.starts_with("@@"))
            .unwrap()
            .to_owned()
    };
    project.write("a.py", class.replace('2', "3"));
    assert_eq!(header(json!({"op": "diff"})), "@@ -3,4 +3,4 @@ #A.g");
    project.git(&["add", "a.py"]);
    project.write(
        "a.py",
        format!("import os\n{}", class.replace(['1', '2'], "4")),
    );
    assert_eq!(header(json!({"op": "diff"})), "@@ -1,6 +1,7 @@ #A.f #A.g");
    assert_eq!(
        header(json!({"op": "diff", "rev": "staged"})),
        "@@ -3,4 +3,4 @@ class A:"
    );
    project.git(&["commit", "-m", "Three"]);
    assert_eq!(header(json!({"op": "show"})), "@@ -3,4 +3,4 @@ #A.g");
}

#[test]
fn a_bare_symbol_stands_for_the_file_that_defines_it() {
    let project = project();
    let mut rpc = project.rpc();
    project.write(
        "src/lib.rs",
        project.read("src/lib.rs").replace("needle", "pin"),
    );
    for op in ["log", "blame", "diff", "show"] {
        assert_eq!(
            tool(&mut rpc, json!({"op": op, "path": "#two"})),
            tool(&mut rpc, json!({"op": op, "path": "src/lib.rs#two"}))
        );
    }
    assert_eq!(
        project.cli(&["git", "log", "#one"]).ok().trim(),
        headline(&project, "HEAD~")
    );
    project.write("b.rs", "fn two() {}\n");
    for (path, remedy) in [
        ("#two", "b.rs#two, src/lib.rs#two"),
        ("#twoo", "Nearest: #two"),
    ] {
        let error = rpc.tool("git", json!({"op": "log", "path": path})).err();
        assert!(error.contains(remedy), "{error}");
    }
}

#[test]
fn a_glob_selects_files_that_are_there_and_files_that_are_gone() {
    let project = project();
    project.write("[x]/deep/a.toml", "1\n");
    project.write("old/[id].tsx", "1\n");
    project.commit("Add");
    project.git(&["rm", "-rq", "old"]);
    project.commit("Remove");
    project.git(&["rm", "-q", "src/lib.rs"]);
    project.write("notes.txt", "new\n");
    project.write("[x]/deep/a.toml", "2\n");
    let mut rpc = project.rpc();
    for (glob, changed, commits) in [
        ("*.rs", &["src/lib.rs"][..], &["Change two", "Start"][..]),
        ("src/**/*.rs", &["src/lib.rs"], &["Change two", "Start"]),
        (
            "**/*.{txt,toml}",
            &["[x]/deep/a.toml", "notes.txt"],
            &["Add", "Start"],
        ),
        ("[x]/*/a.*", &["[x]/deep/a.toml"], &["Add"]),
        ("!*.{rs,toml,tsx}", &["notes.txt"], &["Start"]),
        ("!{deep,src,old}", &["notes.txt"], &["Start"]),
        ("old/[id].tsx", &[], &["Remove", "Add"]),
    ] {
        for op in ["status", "diff"] {
            let reply = tool(&mut rpc, json!({"op": op, "path": glob}));
            let all = ["[x]/deep/a.toml", "notes.txt", "src/lib.rs"];
            let listed = Vec::from_iter(all.into_iter().filter(|path| reply.contains(path)));
            assert_eq!(listed, changed, "{op} {glob}: {reply}");
        }
        let log = tool(&mut rpc, json!({"op": "log", "path": glob}));
        let subjects = Vec::from_iter(
            log.lines()
                .filter_map(|line| Some(line.split_once(": ")?.1)),
        );
        assert_eq!(subjects, commits, "{glob}");
    }
    assert_eq!(
        tool(
            &mut rpc,
            json!({"op": "log", "path": "*.rs", "find": "needle"})
        ),
        headline(&project, "HEAD~2")
    );
    assert_eq!(
        tool(&mut rpc, json!({"op": "diff", "path": "*.sr"})),
        "no changes in *.sr, which matches no file now"
    );
    let error = rpc
        .tool("git", json!({"op": "blame", "path": "*.rs"}))
        .err();
    assert!(error.contains("one file"), "{error}");
    assert_eq!(
        tool(&mut rpc, json!({"op": "diff", "path": "*.tsx@HEAD~"})),
        tool(
            &mut rpc,
            json!({"op": "diff", "path": "*.tsx", "rev": "HEAD~"})
        )
    );
    tool(&mut rpc, json!({"op": "diff", "path": "*@2x.png"}));
}

#[test]
fn an_answer_from_a_submodule_says_so() {
    let (project, library) = (Project::with_files(&[("a", "1\n")]), project());
    project.commit("Outer");
    let url = library.root.to_str().unwrap();
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        url,
        "lib",
    ]);
    project.commit("Add lib");
    project.write("lib/notes.txt", "new\n");
    let mut rpc = project.rpc();
    assert_eq!(
        tool(&mut rpc, json!({"op": "log", "path": "lib/src/lib.rs#one"})),
        format!("in the repository at lib: {}", headline(&library, "HEAD~"))
    );
    assert_eq!(
        tool(&mut rpc, json!({"op": "diff", "path": "lib/**"})),
        "in the repository at lib: M lib/notes.txt +1 -1\n@@ -1 +1 @@\n-old\n+new"
    );
    assert_eq!(
        tool(&mut rpc, json!({"op": "log", "path": "lib"})),
        headline(&project, "HEAD")
    );
    let outer = tool(&mut rpc, json!({"op": "diff", "path": "*.txt"}));
    assert!(outer.contains("\nsubmodules are left out"), "{outer}");
    let read = rpc
        .tool("read", json!({"targets": ["lib/notes.txt@HEAD"]}))
        .ok();
    assert!(read.contains("\nold"), "{read}");
}

#[test]
fn a_branch_may_have_a_hash_in_its_name() {
    for setting in ["user.name", "diff.ignoreSubmodules"] {
        let project = project();
        project.git(&["config", setting, "none"]);
        project.git(&["branch", "fix"]);
        project.git(&["branch", "fix#12", "HEAD~"]);
        project.git(&["tag", "v#two#b"]);
        let mut rpc = project.rpc();
        for (suffix, text) in [
            ("fix#12", "    2;"),
            ("fix#12:14", "    2;"),
            ("fix#12#two", "    2;"),
            ("v#two#b~1#two", "    2;"),
            ("fix#two", "needle"),
            ("HEAD^{/Start|#: }:14", "    2;"),
        ] {
            let reply = rpc
                .tool("read", json!({"targets": [format!("src/lib.rs@{suffix}")]}))
                .ok();
            assert!(reply.contains(text), "{suffix}: {reply}");
        }
        assert_eq!(
            tool(
                &mut rpc,
                json!({"op": "log", "path": "src/lib.rs@fix#12..main"})
            ),
            headline(&project, "HEAD")
        );
    }
}

#[test]
fn a_path_that_never_existed_is_not_called_unchanged() {
    let project = project();
    project.git(&["rm", "-q", "notes.txt"]);
    project.commit("Remove");
    project.commit("Later");
    let mut rpc = project.rpc();
    for mut arguments in [
        json!({"op": "diff"}),
        json!({"op": "show"}),
        json!({"op": "log"}),
        json!({"op": "log", "rev": "HEAD~...HEAD"}),
        json!({"op": "log", "find": "absent"}),
    ] {
        arguments["path"] = json!("src/lbi.rs");
        let error = rpc.tool("git", arguments).err();
        assert!(error.contains("src/lib.rs"), "{error}");
    }
    // The methods answer as git does.
    assert_eq!(
        rpc.call("git.log", json!({"path": "src/lbi.rs"}))["commits"],
        json!([])
    );
    tool(
        &mut rpc,
        json!({"op": "log", "path": "notes.txt", "rev": "HEAD~..HEAD"}),
    );
}
