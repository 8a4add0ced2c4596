//! What a diff shows first, and renames and deletions under a path.

use testkit::{Project, json};

use crate::{assert_has, both_backends, sh, tool};

fn lines(count: usize) -> String {
    (0..count).map(|number| format!("{number:040}\n")).collect()
}

/// Adds this many lines to each file, and returns the files whose patches the diff shows.
fn shown_after(files: &[(&str, usize)]) -> (Project, String, Vec<String>) {
    let project = Project::new();
    files.iter().for_each(|(path, _)| project.write(path, ""));
    project.commit("Start");
    files
        .iter()
        .for_each(|(path, count)| project.write(path, lines(*count)));
    let reply = tool(&mut project.rpc(), json!({"op": "diff"}));
    let (_, patches) = reply.split_once("\n\n").unwrap();
    let shown = patches.lines().filter_map(|it| it.strip_prefix("M "));
    let shown = shown.map(str::to_owned).collect();
    (project, reply, shown)
}

#[test]
fn source_comes_before_settings_and_lockfiles_come_last() {
    let (.., shown) = shown_after(&[
        (".eslintrc.json", 220),
        (".github/ci.yml", 220),
        ("src/app.py", 100),
    ]);
    assert_eq!(shown[..2], ["src/app.py", ".eslintrc.json"]);
    for lockfile in [
        "gradle.lockfile",
        ".terraform.lock.hcl",
        "go.sum",
        "pnpm-lock.yaml",
    ] {
        let files = [(lockfile, 500), ("README.md", 10), ("src/lock.rb", 100)];
        assert_eq!(
            shown_after(&files).2,
            ["src/lock.rb", "README.md", lockfile]
        );
    }
}

#[test]
fn a_long_source_patch_is_started_and_can_be_continued() {
    let (project, mut reply, shown) =
        shown_after(&[("package-lock.json", 200), ("src/app.py", 900)]);
    assert_eq!(shown, ["src/app.py"]);
    let (_, rest) = reply.split_once("path=src/app.py skip=").unwrap();
    let skip: usize = rest.split(' ').next().unwrap().parse().unwrap();
    reply += &tool(
        &mut project.rpc(),
        json!({"op": "diff", "path": "src/app.py", "skip": skip}),
    );
    let added = reply
        .lines()
        .filter_map(|it| Some(format!("{}\n", it.strip_prefix('+')?)));
    assert_eq!(added.collect::<String>(), lines(900));
}

#[test]
fn a_rename_is_found_under_either_of_its_names() {
    let script = "git init -q; mkdir old new; seq 500 > old/a; seq 900 999 > old/b; save Start
        git mv old/a new/c; sed 's/^250$/changed/' new/c > t; mv t new/c; git add -A";
    for project in both_backends(script) {
        let mut rpc = project.rpc();
        let mut check = |arguments: &[testkit::Value]| {
            for path in ["new/c", "new", "old/*"] {
                for mut arguments in arguments.iter().cloned() {
                    arguments["path"] = json!(path);
                    let reply = tool(&mut rpc, arguments);
                    assert_has(&reply, &["R old/a -> new/c +1 -1\n@@ -247,7", "+changed"]);
                    assert!(reply.lines().count() < 15, "{reply}");
                }
            }
        };
        check(&[json!({"op": "diff"}), json!({"op": "diff", "staged": true})]);
        sh(&project, "save Move");
        check(&[
            json!({"op": "diff", "rev": "HEAD~..HEAD"}),
            json!({"op": "diff", "rev": "HEAD~"}),
            json!({"op": "show"}),
        ]);
        for path in ["new/c", "old/a"] {
            let diff = rpc.call("git.diff", json!({"rev": "HEAD~..HEAD", "path": path}));
            assert_eq!(diff["patch"], project.git(&["diff", "HEAD~..HEAD"]));
        }
    }
}

#[test]
fn a_deleted_symbol_gives_its_deletion() {
    let script = r"git init -q; filler() { seq 12 | sed 's/^/# /'; }
        { printf 'def gone():\n    return 1\n'; filler; printf 'def kept():\n    return 2\n'; } > a.py
        printf 'def first():\n    pass\ndef second():\n    return 7\n' > b.py; save Start
        { filler; printf 'def kept():\n    return 3\n'; } > a.py; rm b.py";
    for project in both_backends(script) {
        let mut rpc = project.rpc();
        let mut check = |mut arguments: testkit::Value| {
            arguments["path"] = json!("a.py#gone");
            let reply = tool(&mut rpc, arguments.clone());
            assert_has(&reply, &["-def gone():\n-    return 1\n"]);
            assert!(!reply.contains("return 3"), "{reply}");
            arguments["path"] = json!("#gone");
            assert_eq!(rpc.tool("git", arguments.clone()).ok(), reply);
            arguments["path"] = json!("b.py#second");
            let reply = tool(&mut rpc, arguments.clone());
            assert!(
                reply.ends_with("@@ -3,2 +0,0 @@\n-def second():\n-    return 7"),
                "{reply}"
            );
            arguments["path"] = json!("a.py#never");
            assert_has(&rpc.tool("git", arguments).err(), &["has no symbol never"]);
        };
        check(json!({"op": "diff"}));
        assert_has(
            &tool(
                &mut project.rpc(),
                json!({"op": "log", "path": "a.py#gone"}),
            ),
            &["Start"],
        );
        sh(&project, "save Delete");
        check(json!({"op": "show"}));
        check(json!({"op": "diff", "rev": "HEAD~...HEAD"}));
    }
}
