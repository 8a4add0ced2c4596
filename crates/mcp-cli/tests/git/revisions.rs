//! Listing and searching an old revision.

use testkit::{Project, Rpc, ToolText, Value, json};

use crate::{assert_has, both_backends, sh, tool};

/// Makes the commit `v1`, and then changes or removes all that it has.
const OLD: &str = r"git init -q; mkdir -p src/deep gone 'app/[id]' tests types/@scope
    printf 'import total\nx = total()\n' > src/a.py
    printf '# Sums.\nclass Cart:\n    def total(self):\n        return 1\n' > src/cart.py
    for n in 1 2 3; do seq 40 | sed 's/^/total /' > src/deep/$n.txt; done
    printf 'def lost():\n    total()\n' > gone/b.py; echo total > 'app/[id]/page.tsx'
    echo 'total()' > tests/test_a.py; echo total > types/@scope/logo@2x.png
    save First; git tag v1";
const NEW: &str = "git rm -rq src/deep gone app; echo 'y = 2' | tee src/a.py src/cart.py > src/new.py; save Second";

fn read(rpc: &mut Rpc, target: &str) -> String {
    // At a revision, a glob gives only its paths, and a symbol no neighbours.
    let fold = target.contains(['*', '?']);
    rpc.tool(
        "read",
        json!({"targets": [target], "fold": fold, "callees": false}),
    )
    .ok()
}

fn in_folder(project: &Project, folder: &str, name: &str, arguments: Value) -> String {
    let context = json!({"folder": project.path(folder)});
    let call = json!({"name": name, "arguments": arguments, "context": context});
    ToolText::of(&project.rpc().call("mcp.call", call)).ok()
}

#[test]
fn a_revision_gives_the_answers_that_its_worktree_gave() {
    let reads = [
        ".",
        "src/",
        "src",
        "gone/",
        "*.py",
        "src/*.py",
        "src/?.py",
        "app/[id]/*.tsx",
        "app/[id]/",
        "#total",
        "#cart.Cart",
        "#lost",
    ];
    let searches = [
        json!({"path": "."}),
        json!({"path": "src", "context": 1, "glob": "*.py"}),
        json!({"path": "src/", "body": true, "type": "py"}),
        json!({"path": ".", "mode": "files", "skip": 1, "limit": 3}),
        json!({"path": ".", "mode": "count", "glob": "!deep"}),
        json!({"path": "src", "skip": 50, "limit": 40}),
        json!({"path": "gone"}),
        json!({"path": "**/*.py", "glob": "!tests"}),
    ];
    let methods = [
        (
            "fs.scan",
            json!({"path": "src", "glob": "*.txt", "skip": 1}),
        ),
        ("fs.scan", json!({"compact": true})),
        ("fs.read", json!({"path": "src/cart.py", "start_line": 2})),
        (
            "search.grep",
            json!({"pattern": "total", "context": 2, "skip": 3, "limit": 50}),
        ),
        (
            "search.grep",
            json!({"pattern": "TOTAL", "ignore_case": true, "compact": true, "limit": 4}),
        ),
        (
            "search.grep",
            json!({"pattern": "total", "path": "gone", "mode": "count"}),
        ),
        ("code.definitions", json!({"name": "Cart.total"})),
    ];
    for project in both_backends(OLD) {
        let mut rpc = project.rpc();
        let mut ask = |rev: Option<&str>| {
            let suffix = rev.map_or_else(String::new, |rev| format!("@{rev}"));
            let mut answers =
                Vec::from_iter(reads.map(|it| read(&mut rpc, &format!("{it}{suffix}"))));
            for mut arguments in searches.clone() {
                arguments["pattern"] = json!("total");
                arguments["path"] =
                    json!(format!("{}{suffix}", arguments["path"].as_str().unwrap()));
                answers.push(rpc.tool("grep", arguments).ok());
            }
            for (method, mut params) in methods.clone() {
                params["rev"] = json!(rev);
                let mut reply = rpc.call(method, params);
                reply["cursor"] = Value::Null;
                answers.push(reply.to_string());
            }
            answers
        };
        let then = ask(None);
        sh(&project, NEW);
        for (now, then) in ask(Some("v1")).into_iter().zip(then) {
            assert_eq!(now.replace("@v1", ""), then);
        }
    }
}

#[test]
fn every_location_can_be_read_from_the_callers_folder() {
    for project in both_backends(&format!("{OLD}; {NEW}")) {
        let call = |name, arguments| in_folder(&project, "src", name, arguments);
        let map = call("read", json!({"targets": ["@HEAD~"]}));
        assert_has(
            &map,
            &["==> .@HEAD~ (5 files", "\ncart.py@HEAD~ ", ": Cart\n"],
        );
        assert_has(
            &call("read", json!({"targets": ["deep/@HEAD@{1}"]})),
            &["\ndeep/1.txt@HEAD@{1} "],
        );
        assert_eq!(
            call("read", json!({"targets": ["*.py@v1"]})).trim(),
            "==> *.py@v1 (2 paths)\na.py@v1\ncart.py@v1"
        );
        assert_has(
            &call("read", json!({"targets": ["#lost@v1"]})),
            &["==> ../gone/b.py@v1:1-2"],
        );
        for path in ["@v1", ".@v1", "./@v1", "../src@v1"] {
            let hits = call(
                "grep",
                json!({"pattern": "return", "path": path, "body": false}),
            );
            assert_eq!(
                hits,
                "cart.py@v1\n#Cart.total\n4: return 1\n1 hit in 1 file"
            );
        }
        for target in ["cart.py@v1#Cart.total", "cart.py@v1:4"] {
            assert_has(&call("read", json!({"targets": [target]})), &["return 1"]);
        }
        assert_eq!(
            call("grep", json!({"pattern": "y = 2", "path": "@v1"})),
            "no hits in .@v1"
        );
    }
}

#[test]
fn a_name_with_an_at_sign_is_told_from_a_revision() {
    let project = both_backends(&format!("{OLD}; {NEW}")).next().unwrap();
    let mut rpc = project.rpc();
    for target in [
        "types/@scope",
        "types/@scope/@v1",
        "**/*@2x.png",
        "**/*@2x.png@v1",
        "types/@scope/*@v1",
    ] {
        assert_has(&read(&mut rpc, target), &["\ntypes/@scope/logo@2x.png"]);
    }
    assert_has(&read(&mut rpc, "app/[id]/page.tsx@v1"), &["\ntotal"]);
    for (target, cause) in [
        ("src/@v2", "unknown revision `v2`; nearest: v1"),
        ("*.py@v2", "unknown revision `v2`"),
        ("#total@v2", "unknown revision `v2`"),
        ("#total@HEAD", "no definition of total at HEAD"),
        ("gone/@HEAD", "gone does not exist at HEAD"),
        ("src/@v1..HEAD", "is a range"),
        ("types/@scopy", "types/@scopy does not exist"),
    ] {
        assert_has(
            &rpc.tool("read", json!({"targets": [target]})).err(),
            &[cause],
        );
    }
    assert_has(
        &tool(&mut rpc, json!({"op": "blame", "path": "#lost@v1"})),
        &["gone/b.py@v1:1-2"],
    );
}

#[test]
fn a_search_names_what_it_skipped_and_shows_no_secret() {
    let secret = "zq8Xw3Lk9Vb2Nm7Rt5Yp";
    let script = format!(
        r"git init -q ../lib; (cd ../lib; echo needle > inner; save Inner)
        git init -q; git submodule -q add ../lib lib; echo needle > id_rsa; printf 'needle\0' > data; ln -s a.py link
        echo 'key = {secret}' > a.py; save First; git tag v1; echo clean > a.py; save Second
        echo API_TOKEN={secret} > .env"
    );
    for project in both_backends(&script) {
        let mut rpc = project.rpc();
        let mut grep = |pattern: &str, path: &str| {
            rpc.tool("grep", json!({"pattern": pattern, "path": path}))
                .ok()
        };
        let skipped = [
            "no hits in .@v1 in what",
            "1 denied file",
            "1 binary file",
            "(link@v1;",
            "1 submodule (lib;",
        ];
        assert_has(&grep("needle", "@v1"), &skipped);
        assert_has(&grep("needle", "lib@HEAD"), &["lib/inner@HEAD\n1: needle"]);
        assert_has(&grep("key", "@v1"), &["1: key = [masked:API_TOKEN]"]);
        assert_has(&grep(&secret[..8], "@v1"), &["no hits"]);
        assert!(!read(&mut rpc, "@v1").contains("id_rsa"));
        let reply = rpc.call("search.grep", json!({"pattern": "needle", "rev": "v1"}));
        assert_eq!(
            (&reply["total"], &reply["skipped"]["denied"]),
            (&json!(0), &json!(1))
        );
    }
}

#[test]
fn many_files_get_the_counts_of_git_grep() {
    let script = "git init -q; for n in $(seq 1200); do seq $n 7 1300 > $n.txt; done; : > empty
        save Many; git gc -q; git rm -rq .; git commit -qm None";
    for project in both_backends(script) {
        let params = json!({"pattern": "^12.5$", "rev": "HEAD~", "mode": "files", "limit": 2000});
        let reply = project.rpc().call("search.grep", params);
        let files = reply["files"].as_array().unwrap().iter();
        let counts =
            files.map(|it| format!("HEAD~:{}:{}\n", it["path"].as_str().unwrap(), it["count"]));
        assert_eq!(
            counts.collect::<String>(),
            project.git(&["grep", "-c", "^12.5$", "HEAD~"])
        );
    }
}
