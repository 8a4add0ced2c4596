//! Files, ranges, revisions, lists and maps.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use testkit::{Project, Rpc, json};

use crate::{WALK, after, project};

pub fn read(rpc: &mut Rpc, target: &str) -> String {
    rpc.tool("read", json!({ "targets": [target] })).ok()
}

#[test]
fn text_is_verbatim_under_one_header() {
    let project = project();
    project.write("crlf.txt", "\u{feff}a\r\n\tb");
    project.write("latin.txt", b"caf\xe9\n");
    project.write("nul.c", "char *s = \"a\0b\";\n");
    project.write("empty.txt", "");
    let rpc = &mut project.rpc();
    assert_eq!(
        read(rpc, "src/walk.rs"),
        format!("==> src/walk.rs:1-15\n{WALK}")
    );
    assert_eq!(
        read(rpc, "src/walk.rs:3"),
        "==> src/walk.rs:3-3 of 15\npub struct Walker;\n"
    );
    assert_eq!(read(rpc, "crlf.txt"), "==> crlf.txt:1-2\na\r\n\tb");
    assert_eq!(
        read(rpc, "latin.txt"),
        "==> latin.txt:1-1 (not UTF-8; shown as Windows-1252)\ncafé\n"
    );
    assert!(read(rpc, "nul.c").contains("a\0b"));
    assert_eq!(read(rpc, "empty.txt"), "==> empty.txt (empty)");
}

#[test]
fn habits_from_other_tools_work() {
    let project = project();
    let arguments = json!({ "file_path": project.path("src/walk.rs"), "offset": "3", "limit": 1, "numbers": true });
    assert_eq!(
        project.rpc().tool("read", arguments).ok(),
        "==> src/walk.rs:3-3 of 15\n3\tpub struct Walker;\n"
    );
    assert!(
        project
            .rpc()
            .tool("read", json!({ "targets": "a", "colour": 1 }))
            .err()
            .contains("`colour`")
    );
}

#[test]
fn one_bad_target_does_not_fail_the_others() {
    let project = project();
    let mut rpc = project.rpc();
    let text = rpc
        .tool(
            "read",
            json!({ "targets": ["src/wlak.rs", "notes.pl", "../outside", "notes.pl:9"] }),
        )
        .ok();
    assert!(
        text.contains("Nearest: src/walk.rs")
            && text.contains("is_ignored(")
            && text.matches("error:").count() == 3,
        "{text}"
    );
    assert!(
        rpc.tool("read", json!({ "targets": ["gone"] }))
            .err()
            .starts_with("error: gone does not exist")
    );
    assert!(
        rpc.tool("read", json!({ "targets": [] }))
            .err()
            .contains("empty")
    );
}

#[test]
fn following_the_notices_gives_back_the_whole_file() {
    let text = format!(
        "{}{}\nlast\n",
        "a line of €uros\n".repeat(60),
        "€".repeat(700)
    );
    let project = Project::with_files(&[("a.txt", &text)]);
    let mut rpc = project.rpc();
    for max in [100, 101, 102] {
        let (mut target, mut skip, mut gathered) = (Some("a.txt".to_owned()), 0, String::new());
        while let Some(current) = target {
            let reply = rpc
                .tool(
                    "read",
                    json!({ "targets": current, "max": max, "skip": skip }),
                )
                .ok();
            let body = reply.split_once('\n').unwrap().1;
            let (shown, notice) = body.split_at(body.find('[').unwrap_or(body.len()));
            skip = after(notice, "skip=").map_or(0, |skip| skip.parse().unwrap());
            gathered += if skip > 0 {
                shown.strip_suffix('\n').unwrap()
            } else {
                shown
            };
            target = after(notice, "; read ").map(str::to_owned);
        }
        assert_eq!(gathered, text);
    }
}

fn paths(rpc: &mut Rpc, glob: &str) -> String {
    rpc.tool("read", json!({"targets": glob, "fold": true}))
        .ok()
}

#[test]
fn odd_names_are_listed_as_they_can_be_read() {
    let project = Project::new();
    let names: [&[u8]; 7] = [
        b"a b.x",
        b"new\nline.x",
        b"-n.x",
        b"caf\xe9.x",
        b"a#b.x",
        b"[id].x",
        b"@types/c.x",
    ];
    for name in names {
        project.write(OsStr::from_bytes(name), "content\n");
    }
    let rpc = &mut project.rpc();
    let listed = paths(rpc, "**/*.x");
    assert_eq!(listed.lines().count(), 1 + names.len(), "{listed}");
    for path in listed.lines().skip(1) {
        assert_eq!(
            read(rpc, &format!("{path}:1")),
            format!("==> {path}:1-1\ncontent\n")
        );
    }
}

#[test]
fn a_glob_may_name_an_ignored_folder_or_start_at_the_full_root() {
    let project = Project::with_files(&[
        (".ignore", "out\n"),
        ("out/a.js", ""),
        ("src/b.js", ""),
        ("src/deep/c.js", ""),
    ]);
    let rpc = &mut project.rpc();
    assert_eq!(
        paths(rpc, "**/*.js"),
        "==> **/*.js (2 paths)\nsrc/b.js\nsrc/deep/c.js\n"
    );
    assert!(paths(rpc, "out/*.js").ends_with("(1 path)\nout/a.js\n"));
    assert!(
        paths(rpc, &format!("{}/src/*.js", project.root.display()))
            .ends_with("(1 path)\nsrc/b.js\n")
    );
}

#[test]
fn a_revision_takes_a_range_or_a_symbol() {
    let project = project();
    project.commit("First");
    project.write("src/walk.rs", "gone\n");
    let rpc = &mut project.rpc();
    assert_eq!(
        read(rpc, "src/walk.rs@HEAD:3"),
        "==> src/walk.rs@HEAD:3-3 of 15\npub struct Walker;\n"
    );
    assert!(
        read(rpc, "src/walk.rs@HEAD#skip").starts_with("==> src/walk.rs@HEAD:12-14 #Walker.skip\n")
    );
}

#[test]
fn each_agent_hears_of_each_change_once() {
    let project = project();
    project.indexed();
    let (first, second) = (&mut project.agent("first"), &mut project.agent("second"));
    project.write("new.txt", "");
    first
        .tool("read", json!({ "targets": "changes:", "skip": 9 }))
        .ok();
    assert!(read(first, "changes:").ends_with("\ncreated new.txt\n"));
    assert_eq!(
        read(first, "changes:"),
        "==> changes: none since you last asked, or connected\n"
    );
    assert!(read(second, "changes:").ends_with("\ncreated new.txt\n"));

    let mut resumed = project.rpc();
    resumed.call(
        "session.open",
        json!({ "id": "from an earlier daemon", "resumed": true }),
    );
    assert!(read(&mut resumed, "changes:").contains("was lost"));
}

#[test]
fn a_map_fits_its_budget_and_opens_source_first() {
    let project = project();
    (0..200).for_each(|n| project.write(format!("a/vendor/file{n}.go"), "package a\n"));
    let rpc = &mut project.rpc();
    let map = rpc.tool("read", json!({ "targets": ".", "max": 200 })).ok();
    assert!(
        map.len() <= 720 && map.contains("\na/vendor/ 201 files ") && map.contains("B: Walker\n"),
        "{map}"
    );
    for row in map.lines().skip(1) {
        read(rpc, row.split(' ').next().unwrap());
    }
    let crowded = rpc
        .tool("read", json!({ "targets": "a/vendor/", "max": 200 }))
        .ok();
    assert!(crowded.contains(" of 201 shown; skip="), "{crowded}");
}

#[test]
fn noise_is_cut_only_when_asked() {
    let blob = "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVowMTIzNDU2Nzg5YWJjZGVmZ2hp\n".repeat(10);
    let project = Project::with_files(&[("key.pem", &format!("BEGIN\n{blob}END\n"))]);
    assert!(read(&mut project.rpc(), "key.pem").contains(&blob));
    assert_eq!(
        project.cli(&["read", "key.pem", "--strip-noise"]).ok(),
        "==> key.pem:1-12\nBEGIN\n… 2-11 data\nEND\n"
    );
}

#[test]
fn a_change_made_between_two_pages_of_changes_is_not_lost() {
    let project = Project::new();
    let mut agent = project.agent("pager");
    ["b", "c", "d"]
        .iter()
        .for_each(|name| project.write(name, ""));
    let mut changes = |mut arguments: testkit::Value| {
        arguments["targets"] = json!(["changes:"]);
        agent.tool("read", arguments).ok()
    };
    assert!(changes(json!({"limit": 2})).contains("skip=2"));
    project.write("a", "");
    assert!(changes(json!({"skip": 2})).contains("\ncreated d"));
    assert!(changes(json!({})).contains("\ncreated a"));
}
