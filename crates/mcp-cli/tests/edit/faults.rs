//! Crashes, full disks and rival callers.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use testkit::{Project, Value, json};

const FILES: usize = 8;

fn content(generation: u64) -> String {
    format!(
        "generation {generation}\n{}end {generation}\n",
        "filler\n".repeat(300)
    )
}

/// Takes every file to the next generation, and moves one more.
fn advance(generation: u64) -> Value {
    let next = generation + 1;
    let mut edits: Vec<_> = (0..FILES)
        .map(|n| json!({"path": format!("f{n}"), "new": content(next)}))
        .collect();
    edits.push(json!({"path": format!("moved{generation}"), "to": format!("moved{next}")}));
    json!({"edits": edits})
}

/// Each file's generation. A torn file has none, and fails the test.
fn generations(project: &Project, files: std::ops::Range<usize>) -> Vec<u64> {
    let generation = |n| {
        let text = project.read(format!("f{n}"));
        let generation = text.split_whitespace().nth(1).unwrap().parse().unwrap();
        assert_eq!(text, content(generation), "f{n} is torn");
        generation
    };
    files.map(generation).collect()
}

#[test]
fn two_hundred_kills_in_mid_edit_tear_nothing() {
    let project = Project::with_files(&[("moved0", "")]);
    (0..FILES).for_each(|n| project.write(format!("f{n}"), content(0)));
    fs::hard_link(project.path("f0"), project.scratch.join("twin")).unwrap();
    let pending = || {
        let mut records = fs::read_dir(project.project_state().join("undo"))
            .into_iter()
            .flatten()
            .flatten();
        records.any(|record| {
            record
                .path()
                .extension()
                .is_some_and(|state| state == "pending")
        })
    };
    let mut rng = fastrand::Rng::with_seed(3);
    let (mut mid_edit, mut half_applied, mut generation) = (0, 0, 0);
    for round in 0.. {
        let mut rpc = project.rpc();
        let pid = rpc.call("ping", json!({}))["pid"].as_u64().unwrap() as u32;
        let now = generations(&project, 0..FILES);
        assert!(
            now.iter().all(|&each| each == now[0])
                && [generation, generation + 1].contains(&now[0]),
            "half applied: {now:?}"
        );
        generation = now[0];
        assert!(project.path(format!("moved{generation}")).exists());
        assert_eq!(
            project.root.read_dir().unwrap().count(),
            FILES + 1,
            "something was left behind"
        );
        if mid_edit >= 200 && half_applied > 0 {
            break;
        }
        assert!(round < 2000, "too few kills landed in mid-edit");

        // Aim at the journal, at the staging of one file, or at the replacement of one.
        let n = rng.usize(1..FILES);
        let inode = || fs::metadata(project.path(format!("f{n}"))).unwrap().ino();
        let (first_inode, aim) = (inode(), rng.u8(..3));
        rpc.send("fs.edit", advance(generation)).unwrap();
        let started = Instant::now();
        while started.elapsed() < Duration::from_secs(30) && inode() == first_inode {
            match aim {
                0 if pending() => break,
                1 if project.root.read_dir().unwrap().count() > FILES + n => break,
                _ => std::thread::yield_now(),
            }
        }
        testkit::kill(pid);
        mid_edit += usize::from(pending());
        // Only the hard-linked f0 may be torn until the restart.
        let left = generations(&project, 1..FILES);
        half_applied += usize::from(left.iter().any(|&each| each != left[0]));
    }
    assert_eq!(
        fs::read_to_string(project.scratch.join("twin")).unwrap(),
        content(generation)
    );
}

#[test]
fn eight_callers_lose_none_of_their_edits_to_one_file() {
    let project = Project::with_files(&[("shared", "END\n")]);
    let callers: Vec<_> = (0..8)
        .map(|caller| project.agent(&format!("caller {caller}")))
        .collect();
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (caller, mut rpc) in callers.into_iter().enumerate() {
            threads.push(scope.spawn(move || {
                for edit in 0..100 {
                    let new = format!("{caller} {edit}\nEND");
                    rpc.call(
                        "fs.edit",
                        json!({"edits": [{"path": "shared", "old": "END", "new": new}]}),
                    );
                }
            }));
        }
        while !threads.iter().all(|thread| thread.is_finished()) {
            assert!(
                project.read("shared").ends_with("END\n"),
                "a reader saw half a file"
            );
            std::thread::sleep(Duration::from_micros(200));
        }
    });
    let text = project.read("shared");
    for caller in 0..8 {
        let own = text.lines().filter_map(|line| {
            line.strip_prefix(&format!("{caller} "))?
                .parse::<usize>()
                .ok()
        });
        assert!(own.eq(0..100), "caller {caller} lost an edit");
    }
}

#[test]
fn readers_through_the_daemon_never_see_half_of_a_hard_linked_file() {
    let texts = ["a".repeat(400_000), "b".repeat(100_000)];
    let project = Project::with_files(&[("linked", &texts[0])]);
    fs::hard_link(project.path("linked"), project.scratch.join("twin")).unwrap();
    let (mut writer, mut reader) = (project.rpc(), project.rpc());
    let versions = texts
        .each_ref()
        .map(|text| vfs::Version::of(text.as_bytes()).to_string());
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| {
            (1..40).for_each(|n| {
                drop(writer.call(
                    "fs.edit",
                    json!({"edits": [{"path": "linked", "new": texts[n % 2]}]}),
                ))
            })
        });
        while !writing.is_finished() {
            let read = reader.call(
                "fs.read",
                json!({"path": "linked", "start_line": 1, "end_line": 1}),
            );
            assert!(versions.iter().any(|version| read["version"] == *version));
        }
    });
}

/// The daemon gets a mount namespace in which the root's `small/` is a 256 KiB disk.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_every_file_whole() {
    use testkit::{program, wait_until};

    let project = Project::with_files(&[("first", "old"), ("small/.keep", "")]);
    let script = r#"mount -t tmpfs -o size=256k none small && cd small && echo old >plain && echo old >linked && ln linked twin && cd .. && exec "$0""#;
    let in_namespace = || {
        let mut command = project.command("unshare");
        command.args(["--map-current-user", "--keep-caps", "--mount"]);
        command
    };
    if !in_namespace()
        .arg("true")
        .status()
        .is_ok_and(|status| status.success())
    {
        return testkit::skip("user namespaces");
    }
    let mut daemon = in_namespace()
        .args(["sh", "-c", script])
        .arg(program("mcp-cli-daemon"))
        .spawn()
        .unwrap();
    wait_until("the daemon listens", || {
        testkit::Rpc::connect(&project.socket()).is_ok()
    });
    let mut rpc = project.rpc();
    for victim in ["small/plain", "small/linked", "small/new/file"] {
        let failure = rpc.fail("fs.edit", json!({"edits": [{"path": "first", "new": "new"}, {"path": victim, "new": "x".repeat(1 << 20)}]}));
        assert!(
            failure.message.contains("No space") && failure.message.contains("Nothing was written"),
            "{failure:?}"
        );
        assert_eq!(project.read("first"), "old");
        let names = rpc.call("fs.scan", json!({"path": "small"}))["files"].take();
        assert_eq!(names, json!(["small/linked", "small/plain", "small/twin"]));
        for name in names.as_array().unwrap() {
            assert_eq!(
                rpc.call("fs.read", json!({"path": name}))["content"],
                "old\n"
            );
        }
    }
    project.stop();
    daemon.wait().unwrap();
}
