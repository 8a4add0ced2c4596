//! Tests Codex's format, and unified diffs against real git.

use std::process::Command;

use super::*;

#[track_caller]
fn check(before: &str, patch: &str, after: &str) {
    let project = Project::new(&[("f", before)]);
    project.patch(patch).unwrap();
    assert_eq!(project.read("f"), after);
}

fn codex(hunks: &str) -> String {
    format!("*** Begin Patch\n*** Update File: f\n{hunks}*** End Patch\n")
}

fn git(project: &Project, args: &[&str]) -> String {
    let output = (Command::new("git")
        .args(args)
        .current_dir(project.vfs.root()))
    .envs([
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
    ])
    .output()
    .unwrap();
    assert!(
        output.status.success(),
        "git {args:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn random_lines(rng: &mut fastrand::Rng, most: usize) -> Vec<String> {
    const BODIES: [&str; 14] = [
        "",
        "",
        "}",
        "  x = 1;",
        "\tx = 1;",
        "-- a/f",
        "++ b/f",
        "@@ -1 +1 @@",
        "é😀",
        "\\ no",
        "- ",
        "*** End Patch",
        "diff --git a/f b/f",
        "y  ",
    ];
    let crlf_in_ten = [0, 0, 10, 3][rng.usize(..4)];
    let count = rng.usize(..most);
    let mut line = || {
        let body = if rng.bool() {
            BODIES[rng.usize(..BODIES.len())].into()
        } else {
            format!("line {}", rng.u8(..))
        };
        body + if rng.usize(..10) < crlf_in_ten {
            "\r\n"
        } else {
            "\n"
        }
    };
    (0..count).map(|_| line()).collect()
}

fn mutate(rng: &mut fastrand::Rng, project: &Project) {
    const NAMES: [&str; 7] = [
        "f",
        "a/f",
        "b/c/d.txt",
        "with space",
        "é.rs",
        "tab\there",
        "q\"uote",
    ];
    for name in NAMES {
        let path = project.path(name);
        let Ok(text) = fs::read_to_string(&path) else {
            let bom = if rng.usize(..5) == 0 { "\u{feff}" } else { "" };
            if rng.bool() {
                project.write(name, bom.to_string() + &random_lines(rng, 40).concat());
            }
            continue;
        };
        let mut lines: Vec<String> = text.split_inclusive('\n').map(Into::into).collect();
        for _ in 0..rng.usize(..4) {
            let start = rng.usize(..=lines.len());
            lines.splice(
                start..(start + rng.usize(..3)).min(lines.len()),
                random_lines(rng, 4),
            );
        }
        let text = lines.concat();
        project.write(
            name,
            if rng.usize(..5) == 0 {
                text.trim_end_matches('\n')
            } else {
                &text
            },
        );
        let other = project.path(NAMES[rng.usize(..NAMES.len())]);
        match rng.usize(..10) {
            0 => fs::remove_file(path).unwrap(),
            1 => set_mode(&path, mode(&path) ^ 0o111),
            2 | 3 if !other.exists() && other.parent().unwrap().exists() => {
                fs::rename(path, other).unwrap()
            }
            4 if !other.exists() && other.parent().unwrap().exists() => {
                fs::copy(path, other).unwrap();
            }
            _ => {}
        }
    }
}

#[test]
fn a_patch_from_git_diff_gives_the_same_bytes_and_undo_restores_the_first() {
    let mut rng = fastrand::Rng::with_seed(11);
    let project = Project::new(&[]);
    git(&project, &["init", "-q"]);
    let tree = || {
        git(&project, &["add", "-A"]);
        git(&project, &["write-tree"]).trim().to_string()
    };
    let mut old_tree = tree();
    for round in 0..150 {
        let first = project.snapshot();
        mutate(&mut rng, &project);
        let (second, new_tree) = (project.snapshot(), tree());
        let options = [
            ["-U1", "-U3", "-U7"][round % 3],
            ["--no-renames", "-M", "-C", "-M"][round % 4],
        ];
        let patch = git(
            &project,
            &["diff", options[0], options[1], &old_tree, &new_tree],
        );
        if patch.is_empty() {
            continue;
        }
        git(&project, &["read-tree", "-u", "--reset", &old_tree]);
        project
            .patch(&patch)
            .unwrap_or_else(|error| panic!("round {round}: {error}\n{patch}"));
        assert_eq!(project.snapshot(), second, "round {round}:\n{patch}");
        let undo = project.undo().unwrap().transaction.unwrap();
        assert_eq!(project.snapshot(), first, "undo of round {round}:\n{patch}");
        project.editor.undo(&project.vfs, "test", undo).unwrap();
        old_tree = new_tree;
    }
}

#[test]
fn wrong_numbers_and_missing_prefixes_are_forgiven() {
    check(
        "a\nb\nc\n",
        "--- f\n+++ f\n@@ -40,9 +40,1 @@\n b\n-c\n+C\n\n",
        "a\nb\nC\n",
    );
    check(
        "a\n\nc\n",
        "```diff\n--- a/f\n+++ b/f\n@@ ... @@\n a\n\n-c\n+C\n```\n",
        "a\n\nC\n",
    );
    check(
        "a\nb\n",
        "--- f.orig\t2020-01-01\n+++ f\t2020-01-02\n@@ -1,0 +2 @@\n+x\n",
        "a\nx\nb\n",
    );
    check(
        "a\nb\n",
        "--- a/f\r\n+++ b/f\r\n@@ -1,2 +1,2 @@\r\n a\r\n-b\r\n+B\r\n",
        "a\nB\n",
    );
    check(
        "a\r\nb\r\n",
        "--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@\n a\n+x\n b\n",
        "a\r\nx\r\nb\r\n",
    );
    check(
        "\u{feff}a\nb",
        "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n-b\n+A\n+B\n",
        "\u{feff}A\nB",
    );
}

#[test]
fn a_hunk_that_only_adds_goes_at_its_anchor() {
    let text = "class A:\n  def f():\n    1\nclass B:\n  def f():\n    1\n";
    check(
        text,
        &codex("@@ class A:\n+  x = 0\n"),
        &text.replace("A:\n", "A:\n  x = 0\n"),
    );
    check(
        text,
        &codex("@@ class B:\n@@ def f():\n+    0\n"),
        "class A:\n  def f():\n    1\nclass B:\n  def f():\n    0\n    1\n",
    );
    check(
        text,
        &codex("@@ class B:\n-    1\n+    2\n"),
        "class A:\n  def f():\n    1\nclass B:\n  def f():\n    2\n",
    );
    check("a", &codex("@@\n+b\n"), "a\nb");
    check(
        "x\ny\nx\n",
        &codex("-x\n+z\n*** End of File\n"),
        "x\ny\nz\n",
    );
    check(
        "\tif a {\n\t\tb\n\t}\n",
        &codex("@@\n if a {\n+    c\n     b\n"),
        "\tif a {\n\t\tc\n\t\tb\n\t}\n",
    );
}

#[test]
fn codex_patches_add_move_and_delete() {
    let project = Project::new(&[("old", "a\nb\n"), ("gone", "")]);
    let patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: sub/new\n+hello\n+\n*** Update File: old\n*** Move to: moved\n@@\n a\n-b\n+B\n\n*** Delete File: gone\n*** End Patch\nEOF\n";
    project.patch(patch).unwrap();
    assert_eq!(
        (
            project.read("sub/new"),
            project.read("moved"),
            project.snapshot().len()
        ),
        ("hello\n\n".into(), "a\nB\n".into(), 2)
    );
}

#[test]
fn a_patch_that_cannot_be_trusted_is_refused() {
    let project = Project::new(&[("f", "x\ny\nx\n")]);
    let cases = [
        (codex("@@\n-x\n+z\n"), "at lines 1, 3"),
        (codex("@@ nowhere\n+z\n"), "`@@` line"),
        (
            codex("@@\n-y\n+z\n").replace("*** End Patch\n", ""),
            "cut short",
        ),
        (
            "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n-x\n+z\ny\n-x\n+z\n".into(),
            "must start with",
        ),
        (
            "--- a/f\n+++ b/f\n@@ -2 +2 @@\n-y\n+z\n@@ -2 +2 @@\n-y\n+w\n".into(),
            "overlaps",
        ),
        (
            "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+z\n".into(),
            "already exists",
        ),
        (
            "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n".into(),
            "holds more",
        ),
        (
            "diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n".into(),
            "binary",
        ),
        ("hello".into(), "names no file"),
    ];
    for (patch, message) in cases {
        let error = project.refused(|p| p.patch(&patch)).to_string();
        assert!(error.contains(message), "{patch}\n{error}");
    }
}
