//! `log` by author, date and message, against git's own options.

use testkit::{Project, Value, json};

use crate::{assert_has, both_backends, tool};

const HISTORY: &str = r#"git init -q
    by() { GIT_AUTHOR_NAME=$1 GIT_AUTHOR_EMAIL=$2 GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=$3; echo "$4" >> ${5:-old}
        export GIT_AUTHOR_DATE GIT_COMMITTER_DATE; save "$4"; }
    seq 50 > old; echo 'Ann Lee <ann@a.example> <al@old.example>' > .mailmap
    by al al@old.example 2024-01-10T12:00Z 'Start'
    by Bob bob@b.example 2024-02-01T00:00:00 'fix(parser): a bug'
    by 'dependabot[bot]' bot@b.example 2024-02-01T23:59:59 'Bump a library' other
    git mv old new; by Bob bob@b.example 2024-03-05T12:00Z 'Rename

Closes #12' other
    by 'Ann Lee' ann@a.example "$(($(date +%s) - 3 * 86400)) +0000" 'Fix the build' new"#;

fn subjects(project: &Project, params: &Value) -> Vec<String> {
    let reply = project.rpc().call("git.log", params.clone());
    let commits = reply["commits"].as_array().unwrap().iter();
    commits
        .map(|it| it["subject"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_filter_keeps_what_gits_option_keeps() {
    for project in both_backends(HISTORY) {
        for (params, options) in [
            (json!({"author": "Ann"}), &["--author=Ann"][..]),
            (json!({"author": "@b.example"}), &["--author=@b.example"]),
            (
                json!({"author": "bob b", "ignore_case": true}),
                &["-i", "--author=bob b"],
            ),
            (
                json!({"author": "dependabot[bot]"}),
                &["-F", "--author=dependabot[bot]"],
            ),
            (json!({"message": "fix(parser)"}), &["--grep=fix(parser)"]),
            (
                json!({"message": "^Closes #[0-9]*$"}),
                &["--grep=^Closes #[0-9]*$"],
            ),
            (
                json!({"message": "Bump|Start"}),
                &["-E", "--grep=Bump|Start"],
            ),
            (
                json!({"message": "fix", "ignore_case": true}),
                &["-i", "--grep=fix"],
            ),
            (
                json!({"message": "a", "author": "Bob"}),
                &["--grep=a", "--author=Bob"],
            ),
            (json!({"since": "1 week ago"}), &["--since=1 week ago"]),
            (json!({"until": "2.weeks"}), &["--until=2.weeks"]),
            (
                json!({"since": "2024-03-05T14:00+02:00"}),
                &["--since=2024-03-05T14:00+02:00"],
            ),
            (
                json!({"since": "2024-02-01", "until": "Feb 1 2024"}),
                &["--since=2024-02-01 00:00:00", "--until=2024-02-01 23:59:59"],
            ),
            (
                json!({"until": "February 2024"}),
                &["--until=2024-02-29 23:59:59"],
            ),
            (
                json!({"since": "02/01/2024"}),
                &["--since=2024-02-01 00:00:00"],
            ),
            (
                json!({"until": "2024-02"}),
                &["--until=2024-02-29 23:59:59"],
            ),
            (
                json!({"author": "Bob", "skip": 1, "limit": 1}),
                &["--author=Bob", "--skip=1", "-1"],
            ),
            (
                json!({"author": "Bob", "rev": "HEAD~2.."}),
                &["--author=Bob", "HEAD~2.."],
            ),
            (
                json!({"author": "Bob", "find": "bug"}),
                &["--author=Bob", "-Sbug"],
            ),
            (
                json!({"since": "2024-03-01", "path": "other"}),
                &["--since=2024-03-01", "other"],
            ),
        ] {
            let expected = project.git(&[&["log", "--format=%s"], options].concat());
            assert_eq!(
                subjects(&project, &params),
                Vec::from_iter(expected.lines()),
                "{params}"
            );
        }
        // Git itself would stop at the rename, which is another author's.
        assert_eq!(
            subjects(&project, &json!({"author": "Ann", "path": "new"})),
            ["Fix the build", "Start"]
        );
        let lines = json!({"until": "2024-01", "path": "new", "start_line": 1});
        assert_eq!(subjects(&project, &lines), ["Start"]);
    }
}

#[test]
fn the_tool_and_the_command_line_filter_too() {
    let project = both_backends(HISTORY).next().unwrap();
    let mut rpc = project.rpc();
    let reply = tool(
        &mut rpc,
        json!({"op": "log", "author": "Bob", "grep": "bug", "since": "2024", "until": ""}),
    );
    assert_eq!(reply, crate::headline(&project, "HEAD~3"));
    let words = [
        "git",
        "log",
        "--author",
        "Bob",
        "--grep=bug",
        "--since",
        "2024",
    ];
    assert_eq!(project.cli(&words).ok().trim(), reply);
    assert_eq!(
        tool(
            &mut rpc,
            json!({"op": "log", "author": "ann lee", "until": "2024-02-01T10:00Z"})
        ),
        "no commits by \"ann lee\" until 2024-02-01T10:00:00Z\nSome match with ignore_case"
    );
    for (arguments, cause) in [
        (
            json!({"op": "log", "since": "last sprint"}),
            "`since` is not a date",
        ),
        (
            json!({"op": "log", "until": "2024-02-30"}),
            "`until` is not a date",
        ),
        (
            json!({"op": "log", "until": "2024-13-01 10:00"}),
            "`until` is not a date",
        ),
        (json!({"op": "log", "message": "[a"}), "bad pattern"),
        (json!({"op": "diff", "author": "Bob"}), "op=log"),
    ] {
        assert_has(&rpc.tool("git", arguments).err(), &[cause]);
    }
}
