//! Repositories inside the project.

use testkit::json;

use crate::{assert_has, both_backends, sh, tool};

const CHILD: &str = "git init -q svc; (cd svc; echo 1 > m.py; save Inner; echo 2 >> m.py)";
const OUTER: &str = "git init -q; mkdir docs; echo 1 > docs/a; save Outer";

#[test]
fn a_child_answers_for_its_own_folder() {
    let ignoring = format!("echo svc/ > .gitignore; {OUTER}");
    for outer in [OUTER, &ignoring, "true"] {
        for project in both_backends(&format!("{outer}; {CHILD}")) {
            let mut rpc = project.rpc();
            for path in ["svc", "svc/", "./svc", "svc/m.py"] {
                for (op, expected) in [
                    ("diff", "M svc/m.py +1"),
                    ("log", "Inner"),
                    ("status", " M svc/m.py"),
                    ("show", "A svc/m.py +1"),
                ] {
                    let reply = tool(&mut rpc, json!({"op": op, "path": path}));
                    assert_has(&reply, &["in the repository at svc: ", expected]);
                }
                let params = json!({"path": path});
                assert_eq!(
                    rpc.call("git.diff", params.clone())["files"][0]["path"],
                    "svc/m.py"
                );
                assert_eq!(
                    rpc.call("git.log", params.clone())["commits"][0]["subject"],
                    "Inner"
                );
                assert_eq!(rpc.call("git.status", params)["entries"][0]["xy"], " M");
            }
        }
    }
}

#[test]
fn an_answer_names_the_children_that_it_leaves_out() {
    for project in both_backends(&format!("{OUTER}; {CHILD}")) {
        let mut rpc = project.rpc();
        let skipped = "skipped 1 nested repository (svc; give its folder as path)";
        assert_eq!(
            tool(&mut rpc, json!({"op": "diff"})),
            format!("no changes in what was covered; {skipped}")
        );
        let omitted = json!([{"reason": "nested_repository", "count": 1, "examples": ["svc"]}]);
        assert_eq!(rpc.call("git.diff", json!({}))["omitted"], omitted);
        assert_eq!(rpc.call("git.status", json!({}))["omitted"], omitted);
        assert_eq!(
            tool(&mut rpc, json!({"op": "diff", "path": "docs"})),
            "no changes in docs"
        );
        assert_has(
            &tool(&mut rpc, json!({"op": "log", "find": "2"})),
            &[skipped],
        );
        project.write("docs/a", "2\n");
        assert_has(
            &tool(&mut rpc, json!({"op": "diff"})),
            &["M docs/a", skipped],
        );

        sh(
            &project,
            "echo svc > .gitignore; echo all >> .gitignore; save Ignore",
        );
        assert_has(&tool(&mut rpc, json!({"op": "status"})), &[skipped]);
        sh(&project, "mkdir -p all/go; mv svc all/go");
        for op in ["status", "diff", "log"] {
            assert_has(
                &tool(&mut rpc, json!({"op": op, "path": "all"})),
                &["(all/go/svc;"],
            );
        }
    }
}

#[test]
fn a_plain_folder_names_the_repositories_in_it() {
    for project in both_backends(&format!("{CHILD}; git init -q apps/web")) {
        let mut rpc = project.rpc();
        for op in ["status", "diff", "log", "show"] {
            let error = rpc.tool("git", json!({"op": op})).err();
            assert_has(&error, &["the repositories apps/web, svc;"]);
        }
        let failure = rpc.fail("git.status", json!({"path": "apps"}));
        assert_eq!(failure.kind, "not_a_repository");
        assert_has(&failure.message, &["the repository apps/web;"]);
        assert_has(
            &tool(&mut rpc, json!({"op": "blame", "path": "svc/m.py"})),
            &["Inner [1]"],
        );
    }
}

#[test]
fn a_submodule_of_a_child_answers_too() {
    let script = format!(
        "git init -q ../lib; (cd ../lib; echo 1 > a; save Library); {CHILD}
        cd svc; git submodule -q add ../../lib lib; echo 2 >> lib/a"
    );
    for project in both_backends(&script) {
        let mut rpc = project.rpc();
        let reply = tool(&mut rpc, json!({"op": "diff", "path": "svc/lib/a"}));
        assert_has(&reply, &["in the repository at svc/lib: M svc/lib/a"]);
        // A submodule is its parent's from the moment that it is staged.
        let reply = tool(&mut rpc, json!({"op": "status", "path": "svc/lib"}));
        assert_has(&reply, &["in the repository at svc: ", "AM svc/lib"]);
    }
}

#[test]
fn a_refusal_names_paths_from_the_callers_folder() {
    let script = format!(
        "{OUTER}; mkdir docs/far; git init -q ../far; echo \"gitdir: $PWD/../far/.git\" > docs/far/.git"
    );
    for project in both_backends(&script) {
        let call = json!({"name": "git", "arguments": {"op": "log", "path": "far/a"}, "context": {"folder": project.path("docs")}});
        let error = testkit::ToolText::of(&project.rpc().call("mcp.call", call)).err();
        assert_has(&error, &["error: far/a belongs to far,", "`git -C far …`"]);
    }
}
