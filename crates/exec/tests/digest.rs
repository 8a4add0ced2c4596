//! Digests of the real outputs in `outputs/`, and of outputs made up to be awkward.
//!
//! Beside each output, a `.facts` file lists the names, places, messages and totals that a reader needs.

use std::fs;
use std::path::Path;

use mcp_cli_exec::Status::{Failed, Succeeded, Unfinished};
use mcp_cli_exec::{Digest, Place, Position, Status};

/// The default of the `run` tool.
const BUDGET: usize = 9000;
const SMALL_BUDGET: usize = 2000;

struct Sample {
    name: String,
    output: String,
    facts: String,
}

fn samples() -> Vec<Sample> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/outputs");
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|it| it.extension().unwrap() == "txt"));
    paths.sort();
    let read = |path: &Path| Sample {
        name: path.file_stem().unwrap().to_str().unwrap().to_owned(),
        output: fs::read_to_string(path).unwrap(),
        facts: fs::read_to_string(path.with_extension("facts")).unwrap(),
    };
    paths.iter().map(|path| read(path)).collect()
}

fn sample(name: &str) -> String {
    samples()
        .into_iter()
        .find(|it| it.name == name)
        .unwrap()
        .output
}

/// Also checks that the digest fits, and that it is the output itself but for the marked cuts.
#[track_caller]
fn digest(output: &str, status: Status, budget: usize) -> Digest {
    let digest = Digest::of(output.as_bytes(), Position::default(), status, budget).unwrap();
    let (text, lines) = (&digest.text, Vec::from_iter(output.lines()));
    assert!(
        text.len() <= budget && digest.lines == lines.len(),
        "{budget}: {text}"
    );
    let mut next = 0;
    for line in text.lines() {
        let between = |start, end| line.strip_prefix(start)?.strip_suffix(end);
        if let Some(range) = between("[… lines ", " …]").or(between("[… line ", " …]")) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            assert_eq!(first.parse(), Ok(next + 1), "{text}");
            next = last.parse().unwrap();
        } else if let Some(count) = between("[the line above, ", " more times]") {
            next += count.parse::<usize>().unwrap();
        } else if line.is_empty() && !digest.whole {
            next += lines[next..]
                .iter()
                .take_while(|it| it.trim().is_empty())
                .count();
        } else {
            let clipped = line
                .split_once("[… ")
                .filter(|_| line.ends_with(" more bytes]"));
            let is_same = clipped.map_or(lines[next] == line, |it| lines[next].starts_with(it.0));
            assert!(is_same, "{line} is not line {} in:\n{text}", next + 1);
            next += 1;
        }
    }
    assert!(next == lines.len() || text.is_empty(), "{text}");
    digest
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let found = rest.split_once(part);
        rest = found
            .unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"))
            .1;
    }
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

/// Makes what a long job prints around its failure: downloads, a build, a server's log with errors
/// that do not matter, warnings and a table. The names vary, as real ones do.
fn noise(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::new();
    for kind in 0..6 {
        for n in 0..300 {
            let mut name =
                || String::from_iter((0..random.usize(3..9)).map(|_| random.lowercase()));
            let (a, b, time) = (
                name(),
                name(),
                format!("2025-03-01 12:{:02}:{:02}", n / 60, n % 60),
            );
            text += &match (kind + seed) % 6 {
                0 => format!("[INFO] Downloaded from central: org/{a}/{b}-1.{n}.jar ({n} kB)\n"),
                1 => format!("cc -O2 -Werror -c src/{a}/{b}_error.c -o build/{b}.o\n"),
                2 if n % 10 == 0 => format!("{time} ERROR cannot reach {a}, and will retry\n"),
                2 => format!("{time} INFO GET /{a}/{b} 200 {n}ms\n"),
                3 => {
                    format!("lib/{a}.c:{n}:9: warning: unused variable ‘{b}’\n  {n} |   int {b};\n")
                }
                4 => format!(" {a}.js | {}.5 | 100 | {n}-{}\n", n % 99, n + 4),
                _ => format!("asset {a}.{b}.js {n} KiB [emitted] (name: {a})\n"),
            };
        }
    }
    text
}

/// Makes lines that are all unlike each other, so that being unusual does not save a failure.
fn babble(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut word = || String::from_iter((0..random.usize(4..9)).map(|_| random.lowercase()));
    String::from_iter((0..1000).map(|_| [(); 6].map(|()| word()).join(" ") + "\n"))
}

/// `--nocapture` prints the table in `doc/benchmarks.md`.
#[test]
fn every_tools_failures_are_kept_from_the_middle_of_a_long_output() {
    let (mut losses, mut totals) = (Vec::new(), [0; 5]);
    for (
        seed,
        Sample {
            name,
            output,
            facts,
        },
    ) in (0..).zip(samples())
    {
        let buried = format!("{}{output}{}", noise(seed), noise(seed + 1));
        let in_babble = format!("{}{output}{}", babble(seed), babble(seed + 100));
        let cases = [
            (&output, BUDGET),
            (&buried, BUDGET),
            (&buried, SMALL_BUDGET),
            (&in_babble, BUDGET),
            (&in_babble, SMALL_BUDGET),
        ];
        let texts = cases.map(|(output, budget)| digest(output, Failed, budget).text);
        let kept = texts.each_ref().map(|text| {
            let lost = Vec::from_iter(facts.lines().filter(|fact| !text.contains(fact)));
            losses.extend((!lost.is_empty()).then(|| format!("{name} lost {lost:?}:\n{text}")));
            facts.lines().count() - lost.len()
        });
        totals = std::array::from_fn(|case| totals[case] + kept[case]);
        let sizes = [output.len(), texts[0].len(), texts[1].len()];
        println!(
            "{name}: of {} facts, kept {kept:?}; bytes {sizes:?}",
            facts.lines().count()
        );
    }
    println!("in all: {totals:?}");
    assert!(losses.is_empty(), "{}", losses.join("\n"));
}

#[test]
fn any_mixture_of_lines_fits_any_budget_in_its_own_order() {
    let all: String = samples().into_iter().map(|it| it.output).collect();
    let long = "€".repeat(3000);
    let lines: Vec<&str> = all.lines().chain([long.as_str(), "="]).collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..600 {
        let mut output = String::new();
        for _ in 0..random.usize(..12) {
            let start = lines[random.usize(..lines.len())..].iter();
            for line in start.take(random.usize(..20)) {
                output += &format!("{line}\n").repeat(if random.u8(..20) == 0 { 9 } else { 1 });
            }
        }
        let (scale, status) = (
            random.u32(..14),
            random.choice([Succeeded, Failed, Unfinished]),
        );
        digest(&output, status.unwrap(), random.usize(..1 << scale));
        Place::of_failure(output.as_bytes()).unwrap();
    }
}

#[test]
fn one_error_is_kept_among_many_warnings_with_its_file() {
    let output = numbered(200, |n| match n {
        100 => format!("/p/f{n}.js\n  3:1  error  'totl' is not defined  no-undef\n"),
        _ => format!("/p/f{n}.js\n  1:1  warning  Unexpected console statement  no-console\n"),
    }) + "✖ 200 problems (1 error, 199 warnings)\n";
    let parts = ["/p/f100.js\n  3:1  error  'totl'", "200 problems"];
    assert_in_order(&digest(&output, Failed, BUDGET).text, &parts);
    let first = &Place::of_failure(output.as_bytes()).unwrap()[0][0];
    assert_eq!((&*first.paths[0], first.line), ("/p/f100.js", 3));
}

#[test]
fn an_error_is_kept_between_downloads_or_compiler_calls_and_they_are_not() {
    let downloads = numbered(300, |n| {
        format!("[INFO] Downloaded from central: lib{n}.jar")
    });
    let calls = numbered(300, |n| format!("cc -c src/a{n}.c -o build/a{n}.o"));
    for (noise, error) in [
        (
            downloads,
            "[ERROR] /p/Cart.java:[41,17] cannot find symbol\n  symbol:   variable totl\n",
        ),
        (
            calls,
            "api.idl:12: unknown type u65\nmake: *** [Makefile:7: gen] Error 1\n",
        ),
    ] {
        let text = digest(&format!("{noise}{error}{noise}"), Failed, BUDGET).text;
        assert!(text.contains(error) && text.len() < 1000, "{text}");
    }
}

#[test]
fn a_failed_test_and_the_totals_are_kept_between_passes_and_a_table() {
    let failure = "  1 failing\n\n  1) cart\n       rounds:\n     AssertionError: 29 !== 30\n      at Context.<anonymous> (test/cart.js:4:25)\n";
    let output = numbered(300, |n| format!("    ✔ handles item {n}"))
        + "\n  300 passing (9ms)\n"
        + failure
        + &numbered(300, |n| {
            format!(" file{n}.js |   100 |   100 |   100 |   100 |")
        });
    let text = digest(&output, Failed, BUDGET).text;
    assert_in_order(&text, &["300 passing", failure]);
    assert!(text.len() < 1000, "{text}");
}

#[test]
fn each_result_stays_under_its_label_whatever_the_exit_code() {
    for name in ["pytest", "jest", "mocha", "cargo-test", "unittest"] {
        let run = sample(name);
        let total = samples()
            .into_iter()
            .find(|it| it.name == name)
            .unwrap()
            .facts;
        let total = total.lines().rfind(|it| it.contains("fail")).unwrap();
        let output = format!("first way\n{run}second way\n{run}third way\n{run}");
        for status in [Succeeded, Failed] {
            let parts = ["first way", total, "second way", total, "third way", total];
            assert_in_order(&digest(&output, status, 4000).text, &parts);
        }
    }
}

#[test]
fn a_watchers_latest_round_replaces_the_earlier_ones() {
    let round = |file: &str, errors| {
        "12:00:00 PM - File change detected. Starting incremental compilation...\n\n".to_owned()
            + &numbered(errors, |n| {
                format!("{file}({n},1): error TS2304: Cannot find name 'x{n}'.")
            })
            + &format!("\n12:00:01 PM - Found {errors} errors. Watching for file changes.\n")
    };
    let output = round("old.ts", 120) + &round("", 0) + &round("new.ts", 1);
    let Digest {
        text, errors_cut, ..
    } = digest(&output, Unfinished, 2880);
    assert_in_order(&text, &["Found 120", "Found 0", "new.ts(1,1)", "Found 1"]);
    assert!(!text.contains("old.ts") && errors_cut == 0, "{text}");
}

#[test]
fn an_unfinished_run_gives_its_failures_so_far_and_its_progress() {
    let passes = numbered(200, |n| format!("test_{n}.py .......    [ 50%]"));
    let output = format!("{passes}test_bad.py ..F.    [ 50%]\n{passes}test_hangs.py .");
    let parts = ["test_bad.py ..F.", "test_hangs.py ."];
    assert_in_order(&digest(&output, Unfinished, 2880).text, &parts);
}

#[test]
fn a_later_digest_starts_where_the_last_one_ended() {
    let after = |earlier: &str, later: &str| {
        let start = digest(earlier, Unfinished, 500).end;
        let output = format!("{earlier}{later}");
        let digest = Digest::of(output.as_bytes(), start, Unfinished, 500).unwrap();
        (digest.earlier_lines, digest.text)
    };
    assert_eq!(after("a\nb\n", "c\n"), (2, "c\n".into()));
    assert_eq!(after("a\nb", ""), (2, "".into()));
    assert_eq!(after("a\nb", "\nc"), (2, "c\n".into()));
    assert_eq!(
        after("a\ntest b ... ", "FAILED\n"),
        (1, "test b ... FAILED\n".into())
    );
    assert_eq!(after("a\n(Pdb) ", "7\n(Pdb) "), (1, "7\n(Pdb) \n".into()));
    let (_, text) = after("a\n", &numbered(500, |n| format!("step {n}")));
    assert!(
        text.starts_with("step 1\n") && text.contains("[… lines 2"),
        "{text}"
    );
}

#[test]
fn unknown_output_that_fits_is_left_alone() {
    let output =
        "a\n\n\n}\n}\nerror: only quoted\n".to_owned() + &numbered(50, |n| format!("✔ item {n}"));
    let digest = digest(&output, Succeeded, 5000);
    assert_eq!((digest.text, digest.whole), (output, true));
}

#[test]
fn a_long_listing_keeps_its_head_and_its_tail() {
    let text = digest(
        &numbered(1000, |n| format!("src/a.rs:{n}: cannot be")),
        Succeeded,
        500,
    )
    .text;
    assert_in_order(
        &text,
        &["a.rs:1:", "a.rs:2:", " …]", "a.rs:999:", "a.rs:1000:"],
    );
    assert!(
        text.matches(" …]").count() == 1 && text.len() > 450,
        "{text}"
    );
}

#[test]
fn an_error_in_unknown_words_is_kept_for_being_unlike_the_rest() {
    let output = format!(
        "{}Zugriff auf die Datenbank verweigert\n{}",
        noise(0),
        noise(1)
    );
    assert_in_order(&digest(&output, Failed, BUDGET).text, &["Zugriff"]);
}

#[test]
fn repeats_are_counted() {
    let output = format!("start\n{}end", "retrying\n".repeat(100_000));
    let expected = "start\nretrying\n[the line above, 99999 more times]\nend\n";
    assert_eq!(digest(&output, Succeeded, 1000).text, expected);
}

#[test]
fn one_huge_line_is_cut_between_characters() {
    let digest = digest(&"€".repeat(1 << 20), Succeeded, 1000);
    assert!(digest.text.starts_with("€€") && digest.text.ends_with(" more bytes]\n"));
    assert!(!digest.whole);
}

#[test]
fn errors_that_do_not_fit_are_counted_and_a_new_message_comes_before_a_repeated_one() {
    let output = numbered(1000, |n| match n {
        500 => "b.c:1:1: error: something else".into(),
        _ => format!("a.c:{n}:1: error: ‘name{n}’ undeclared"),
    });
    let Digest {
        text, errors_cut, ..
    } = digest(&output, Failed, 1000);
    assert_in_order(&text, &["a.c:1:1: ", "something else"]);
    assert_eq!(text.matches("error: ").count() + errors_cut, 1000);
}

#[test]
fn a_test_run_that_crashes_keeps_its_failures_and_last_words() {
    let passing = numbered(50, |n| format!("test t{n} ... ok"));
    let output = format!("test early ... FAILED\n{passing}Segmentation fault\n");
    let expected = "test early ... FAILED\n[… lines 2-51 …]\nSegmentation fault\n";
    assert_eq!(digest(&output, Failed, 1000).text, expected);
}

#[test]
fn a_crash_after_many_handled_exceptions_is_kept_and_its_place_comes_first() {
    let traceback = |file: &str, last: &str| {
        format!("Traceback (most recent call last):\n  File \"{file}\", line 1, in f\n{last}")
    };
    let output = numbered(300, |n| traceback("a.py", &format!("KeyError: {n}")))
        + &traceback("b.py", "RuntimeError: two\nlines\n");
    let text = digest(&output, Failed, 2000).text;
    assert!(
        text.ends_with("\"b.py\", line 1, in f\nRuntimeError: two\nlines\n"),
        "{text}"
    );
    assert_eq!(
        Place::of_failure(output.as_bytes()).unwrap()[0][0].paths[0],
        "b.py"
    );
}

#[test]
fn a_message_that_quotes_a_pass_or_a_count_is_still_an_error() {
    for message in [
        "E   assert x is PASSED",
        "AssertionError: no ✓ here",
        "ValueError: 3 errors",
    ] {
        let output = format!("{}{message}\n{}", babble(1), noise(0));
        assert_in_order(&digest(&output, Failed, SMALL_BUDGET).text, &[message]);
    }
}

#[test]
fn text_that_was_asked_for_fills_the_budget_though_it_holds_an_error() {
    let output = format!("{}    error: str\n{}", babble(1), babble(2));
    for status in [Succeeded, Failed] {
        assert!(digest(&output, status, BUDGET).text.len() > BUDGET - 100);
    }
}
