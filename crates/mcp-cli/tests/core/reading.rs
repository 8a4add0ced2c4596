//! `fs.read` and `fs.scan`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use testkit::{Project, json};

use crate::{grep, ripgrep, scan, strings};

#[test]
fn files_as_people_save_them_read_as_text() {
    let project = Project::new();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        "\u{FEFF}café\n"
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<_>>()
    };
    let saved: [(&[u8], &str); 8] = [
        ("\u{FEFF}café\n".as_bytes(), "café\n"),
        (&utf16(u16::to_le_bytes), "café\n"),
        (&utf16(u16::to_be_bytes), "café\n"),
        (b"caf\xE9\n", "café\n"),
        (b"a\r\nb\r\n", "a\r\nb\r\n"),
        (b"no end", "no end"),
        (b"let s = \"\0\";\n", "let s = \"\0\";\n"),
        (b"", ""),
    ];
    let mut rpc = project.rpc();
    for (bytes, text) in saved {
        project.write("file", bytes);
        assert_eq!(
            rpc.call("fs.read", json!({"path": "file"}))["content"],
            text
        );
    }
}

#[test]
fn a_range_has_the_whole_files_version() {
    let project = Project::with_files(&[("a", "1\n2\r\n3\n4")]);
    let mut rpc = project.rpc();
    let whole = rpc.call("fs.read", json!({"path": project.path("a")}));
    let part = rpc.call(
        "fs.read",
        json!({"path": "./a", "start_line": 2, "end_line": 3}),
    );
    assert_eq!(
        (&part["content"], &part["version"], &part["total_lines"]),
        (&json!("2\r\n3\n"), &whole["version"], &json!(4))
    );
    assert_eq!(
        rpc.call(
            "fs.read",
            json!({"path": "a", "start_line": 4, "end_line": 99})
        )["content"],
        "4"
    );
    assert_eq!(
        rpc.fail("fs.read", json!({"path": "a", "start_line": 0}))
            .kind,
        "bad_params"
    );
    project.write("a", "1\n2\r\n3\n5");
    assert_ne!(
        rpc.call("fs.read", json!({"path": "a"}))["version"],
        whole["version"]
    );
}

#[test]
fn a_file_past_the_frame_limit_is_cut_between_characters() {
    let project = Project::with_files(&[("wide", &"€".repeat(6 << 20))]);
    let result = project.rpc().call("fs.read", json!({"path": "wide"}));
    let content = result["content"].as_str().unwrap();
    assert!(
        result["truncated"] == true && !content.is_empty() && content.chars().all(|c| c == '€')
    );
}

#[test]
fn what_is_not_a_text_file_gets_a_clear_answer() {
    let project = Project::with_files(&[("src/parser.rs", "needle\n")]);
    project.write("image.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    assert!(
        project
            .command("mkfifo")
            .arg("fifo")
            .status()
            .unwrap()
            .success()
    );
    let _listener = std::os::unix::net::UnixListener::bind(project.path("socket")).unwrap();
    symlink("loop", project.path("loop")).unwrap();
    File::create(project.path("sparse"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    let mut rpc = project.indexed();
    for (path, kind, words) in [
        ("image.png", "not_text", "binary"),
        ("fifo", "not_text", "FIFO"),
        ("socket", "not_text", "socket"),
        ("src", "not_text", "folder"),
        ("loop", "not_found", "loop"),
        ("sparse", "too_large", "limit"),
        ("src/parsr.rs", "not_found", "src/parser.rs"),
    ] {
        let failure = rpc.fail("fs.read", json!({"path": path}));
        assert!(
            failure.kind == kind && failure.message.contains(words),
            "{path}: {failure:?}"
        );
    }
    assert_eq!(
        rpc.fail("search.grep", json!({"pattern": "x", "path": "fifo"}))
            .kind,
        "not_text"
    );
    let found = rpc.call("search.grep", json!({"pattern": "needle"}));
    assert_eq!(
        (&found["total"], &found["skipped"]["binary"]),
        (&json!(1), &json!(2))
    );
}

#[test]
fn odd_names_are_listed_unambiguously_and_readable_by_that_name() {
    let project = Project::new();
    let names: [&[u8]; 6] = [
        b"\"quoted\"",
        b"-flag",
        b"a b",
        b"back\\slash",
        b"line\nbreak",
        b"not\xFFutf8",
    ];
    for (index, name) in names.iter().enumerate() {
        project.write(OsStr::from_bytes(name), index.to_string());
    }
    let mut rpc = project.rpc();
    let listed = scan(&mut rpc);
    assert_eq!(
        listed,
        [
            r#""\"quoted\"""#,
            "-flag",
            "a b",
            r"back\slash",
            r#""line\nbreak""#,
            r#""not\377utf8""#
        ]
    );
    for (index, name) in listed.iter().enumerate() {
        assert_eq!(
            rpc.call("fs.read", json!({"path": name}))["content"],
            index.to_string()
        );
        assert_eq!(
            grep(&mut rpc, &index.to_string()),
            [format!("{name}:1:{index}")]
        );
    }
}

#[test]
fn scans_select_page_and_count() {
    let project = Project::with_files(&[
        ("a.rs", ""),
        ("b.md", ""),
        ("src/c.rs", ""),
        ("src/d.rs", ""),
        ("src.rs", ""),
        ("vendor/e.rs", ""),
    ]);
    let mut rpc = project.rpc();
    for glob in ["*.rs", "src/*.rs", "**/*.{md,rs}", "!vendor", "/a.*"] {
        assert_eq!(
            strings(&rpc.call("fs.scan", json!({"glob": glob}))["files"]),
            ripgrep::files(&project, &["-g", glob]),
            "{glob}"
        );
    }
    let page = rpc.call("fs.scan", json!({"limit": 2, "skip": 2}));
    assert_eq!(
        (&page["files"], &page["total"], &page["truncated"]),
        (&json!(["src.rs", "src/c.rs"]), &json!(6), &json!(true))
    );
    assert_eq!(
        rpc.call("fs.scan", json!({"path": "src/", "compact": true}))["folders"],
        json!([{"path": "src", "count": 2}])
    );
    assert_eq!(
        rpc.fail("fs.scan", json!({"glob": "a{"})).kind,
        "bad_pattern"
    );
    assert_eq!(
        rpc.fail("fs.scan", json!({"globb": "*"})).kind,
        "bad_params"
    );
}

#[test]
fn a_file_cut_to_zero_while_it_is_used_never_ends_the_daemon() {
    let text = "some needle in a line\n".repeat(60_000);
    let project = Project::with_files(&[("shrinks", &text)]);
    let (mut rpc, pid, done) = (
        project.indexed(),
        project.daemon_pid(),
        AtomicBool::new(false),
    );
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                fs::write(project.path("shrinks"), &text).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        });
        let calls = [
            ("fs.read", json!({"path": "shrinks", "end_line": 1})),
            (
                "search.grep",
                json!({"pattern": "needle x", "mode": "count"}),
            ),
        ];
        let failures: Vec<_> = calls
            .iter()
            .cycle()
            .take(120)
            .filter_map(|(method, params)| rpc.try_call(method, params.clone()).err())
            .collect();
        done.store(true, Ordering::Relaxed);
        assert!(failures.is_empty(), "{failures:?}");
    });
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
#[cfg(target_os = "linux")]
fn warm_reads_and_searches_neither_read_the_file_nor_start_a_program() {
    let project = Project::with_files(&[("warm.txt", "needle\n")]);
    let trace = project.scratch.join("trace");
    let mut daemon = crate::Foreground::start(
        &project,
        &[
            "strace",
            "-fqqy",
            "-e",
            "trace=read,pread64,execve,chdir",
            "-o",
            trace.to_str().unwrap(),
        ],
        &[],
    );
    let mut rpc = project.indexed();
    testkit::wait_until("the file is indexed", || {
        rpc.call("daemon.status", json!({}))["unindexed_files"] == 0
    });
    rpc.call("fs.read", json!({"path": "warm.txt"}));
    let before = fs::read_to_string(&trace).unwrap().len();
    for _ in 0..10 {
        rpc.call("fs.read", json!({"path": "warm.txt"}));
        assert_eq!(grep(&mut rpc, "needle").len(), 1);
    }
    project.stop();
    daemon.0.wait().unwrap();
    let trace = fs::read_to_string(&trace).unwrap();
    assert!(
        trace[..before].contains("warm.txt>"),
        "indexing reads the file, so strace must show that"
    );
    assert!(
        !trace[before..].contains("warm.txt>") && !trace[before..].contains("execve("),
        "{}",
        &trace[before..]
    );
}
