//! Digests of the real outputs in `outputs/`, and of outputs made up to be awkward.

use std::fs;
use std::path::{Path, PathBuf};

use mcp_cli_exec::Digest;

fn digest(output: &str, failed: bool, budget: usize) -> Digest {
    Digest::of(output.as_bytes(), failed, budget).unwrap()
}

fn samples() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/outputs");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    paths.into_iter().map(read).collect()
}

fn chatter(lines: std::ops::Range<usize>) -> String {
    lines.map(|n| format!("step {n} is done\n")).collect()
}

/// `UPDATE_EXPECT=1` rewrites the expected files.
#[test]
fn each_tools_failures_come_first_even_from_the_middle_of_a_long_output() {
    for (path, output) in samples() {
        let long = format!("{}{output}{}", chatter(0..2000), chatter(2000..4000));
        let text = digest(&long, true, 6000).text;
        let (findings, rest) = text.split_once("step 0 is done\n").unwrap();
        assert!(rest.ends_with("step 3999 is done\n"), "{path:?}");
        let expected = path.with_extension("expected");
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&expected, findings).unwrap();
        }
        assert_eq!(findings, fs::read_to_string(expected).unwrap(), "{path:?}");
    }
}

#[test]
fn any_mixture_of_lines_fits_any_budget() {
    let all: String = samples().into_iter().map(|(_, output)| output).collect();
    let long = "€".repeat(3000);
    let lines: Vec<&str> = all.lines().chain([long.as_str(), "="]).collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let mut output = String::new();
        for _ in 0..random.usize(..12) {
            for line in lines[random.usize(..lines.len())..]
                .iter()
                .take(random.usize(..20))
            {
                output += &format!("{line}\n").repeat(if random.u8(..20) == 0 { 9 } else { 1 });
            }
        }
        let scale = random.u32(..14);
        let budget = random.usize(..1 << scale);
        let digest = digest(&output, random.bool(), budget);
        assert!(digest.text.len() <= budget, "{budget}: {output}");
        assert_eq!(digest.lines, output.lines().count());
    }
}

#[test]
fn unknown_output_that_fits_is_left_alone() {
    let output = format!("a\n\n\n}}\n}}\nerror: only quoted\n{}", chatter(0..50));
    let digest = digest(&output, false, 5000);
    assert_eq!((digest.text, digest.whole), (output, true));
}

#[test]
fn the_gap_between_head_and_tail_is_numbered_exactly() {
    let digest = digest(&chatter(1..1001), false, 200);
    let expected = format!("{}[… lines 4-994 …]\n{}", chatter(1..4), chatter(995..1001));
    assert_eq!((digest.text, digest.whole), (expected, false));
}

#[test]
fn repeats_are_counted() {
    let output = format!("start\n{}end", "retrying\n".repeat(100_000));
    let expected = "start\nretrying\n[the line above, 99999 more times]\nend\n";
    assert_eq!(digest(&output, false, 1000).text, expected);
}

#[test]
fn one_huge_line_is_cut_between_characters() {
    let digest = digest(&"€".repeat(1 << 20), false, 1000);
    assert!(digest.text.starts_with("€€") && digest.text.ends_with(" more bytes]\n"));
    assert!(!digest.whole);
}

#[test]
fn failures_that_do_not_fit_are_counted() {
    let output: String = (1..=1000)
        .map(|n| format!("a.c:{n}:1: error: no\n"))
        .collect();
    let text = digest(&output, true, 1000).text;
    let shown = text.matches("error: no").count();
    assert!(
        text.starts_with("a.c:1:1: ")
            && text.ends_with(&format!("[{} more failures]\n", 1000 - shown))
    );
}

#[test]
fn a_test_run_that_crashes_keeps_its_failures_and_last_words() {
    let passing: String = (0..50).map(|n| format!("test t{n} ... ok\n")).collect();
    let output = format!("running 60 tests\ntest early ... FAILED\n{passing}Segmentation fault\n");
    assert_eq!(
        digest(&output, true, 1000).text,
        "test early ... FAILED\nSegmentation fault\n"
    );
}

#[test]
fn a_crash_after_many_handled_exceptions_is_kept() {
    let traceback = |last: &str| {
        format!("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n{last}\n")
    };
    let handled: String = (0..300)
        .map(|n| traceback(&format!("KeyError: {n}")))
        .collect();
    let text = digest(
        &(handled + &traceback("RuntimeError: two\nlines")),
        true,
        2000,
    )
    .text;
    assert!(text.ends_with("RuntimeError: two\nlines\n"), "{text}");
}

#[test]
fn a_passing_unittest_that_logs_an_error_is_no_failure() {
    let passing: String = (0..30)
        .map(|n| format!("test_{n} (a.T.test_{n}) ... ok\n"))
        .collect();
    let output =
        format!("{passing}test_a (a.T.test_a) ... ERROR:root:noise\nok\nRan 31 tests in 0.1s\n");
    assert!(
        digest(&output, false, 2000)
            .text
            .starts_with("Ran 31 tests")
    );
}
