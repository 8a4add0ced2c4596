use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::*;
use crate::cache::Analysis;
use crate::check::new_syntax_errors;
use crate::languages::recognise;

/// An edit inserts the first of a pair, and the second further down.
const WRAPPERS: &[[&str; 2]] = &[
    ["/*", "*/"],
    ["\"\"\"", "\"\"\""],
    ["{", "}"],
    ["if (a) {", "}"],
    ["mod inner {", "}"],
    ["f(() => {", "});"],
    ["class Outer {", "}"],
    ["class Outer", "end"],
    ["", ""],
];

/// The edited text, with the lines that changed.
type Edit = (String, Vec<RangeInclusive<usize>>);

fn parse_whole(parser: &dyn Parser, text: &str) -> Option<Derived> {
    sharing_parses(|| {
        Some(Derived {
            outline: Outline::analyse(parser, text).ok()?,
            non_code: parser.non_code(text).ok(),
            imports: Vec::<Import>::analyse(parser, text).ok(),
        })
    })
}

/// Changes two places.
fn edit_at_random(text: &str, random: &mut fastrand::Rng) -> Edit {
    let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
    let first = random.usize(..lines.len());
    let places = [first, random.usize(first..lines.len())];
    let (kind, wrapper) = (random.u8(..6), WRAPPERS[random.usize(..WRAPPERS.len())]);
    for (at, inserted) in places.into_iter().zip(wrapper) {
        lines[at] = match kind {
            0 => "\n".into(),
            1 => lines[random.usize(..lines.len())].clone(),
            2 => lines[at].replacen(['a', 'e'], "zz", 1),
            3 => format!("{}{0}", lines[at]),
            _ => format!("{inserted}\n{}", lines[at]),
        };
    }
    let lines_before = |at: usize| lines[..at].concat().lines().count();
    let changed = places.iter().dedup();
    let changed = changed.map(|&at| lines_before(at) + 1..=lines_before(at + 1));
    (lines.concat(), changed.collect())
}

/// Returns how many of the edits were analysed from an excerpt.
fn compare_with_whole(path: &Path, before: &str, edits: &[Edit]) -> usize {
    let parser = recognise(path).unwrap().1.parser;
    let Some(earlier) = parse_whole(parser, before) else {
        return 0;
    };
    let is_derived = |(after, changed_lines): &Edit| {
        let edit = TextEdit {
            before,
            after,
            changed_lines,
        };
        let known = Earlier {
            outline: &earlier.outline,
            non_code: earlier.non_code.as_deref(),
            imports: earlier.imports.as_deref(),
        };
        let cuts = Cuts::choose(&edit, &known, 1);
        let Some(derived) = derive(parser, &cuts, known).filter(|_| cuts.bytes() > 0) else {
            return false;
        };
        let mut whole = parse_whole(parser, after).unwrap();
        whole.imports = whole.imports.filter(|_| derived.imports.is_some());
        assert_eq!(derived, whole, "{path:?}:\n{after}");
        assert_eq!(new_syntax_errors(path, before, after).unwrap(), []);
        true
    };
    edits.iter().filter(|it| is_derived(it)).count()
}

#[test]
fn an_excerpt_gives_what_the_whole_text_does() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let paths = samples.read_dir().unwrap().map(|it| it.unwrap().path());
    let compare = |(path, seed): (PathBuf, u64)| {
        let text = std::fs::read_to_string(&path).unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let edits = Vec::from_iter((0..60).map(|_| edit_at_random(&text, &mut random)));
        compare_with_whole(&path, &text, &edits)
    };
    let derived: usize = paths.sorted().zip(0..).map(compare).sum();
    assert!(derived > 200, "only {derived} edits used an excerpt");
}

#[test]
fn an_edit_around_a_cut_can_change_what_the_cut_defines() {
    let body = "function a() {}\nconst hidden = 1;\nfunction b() {}\nfunction c() {}\n";
    let before = format!("// top\n{body}// end\n");
    let edit = |first: &str, last: &str| (format!("{first}\n{body}{last}\n"), vec![1..=1, 6..=6]);
    let compare = |edit| compare_with_whole(Path::new("a.js"), &before, &[edit]);
    assert_eq!(compare(edit("let x;", "let y;")), 1);
    assert_eq!(compare(edit("f(() => {", "});")), 0);
    assert_eq!(compare(edit("/*", "*/")), 0);
}

#[test]
fn an_import_that_a_cut_repeats_outlives_its_first_line() {
    let rest = "def a(): pass\ndef b():\n    import os\ndef c(): pass\n";
    let edit = (format!("import sys\n{rest}"), vec![1..=1]);
    let before = format!("import os\n{rest}");
    assert_eq!(compare_with_whole(Path::new("a.py"), &before, &[edit]), 1);
}

#[test]
fn a_cut_keeps_to_one_block_whose_owner_stays_the_same() {
    let functions = "  def a(): 1\n  def b(): 2\n  def c(): 3\n";
    let python = format!("if x:\n{functions}else:\n{functions}y = 1\n");
    let rust = "mod old {\n  fn a() {}\n  mod child;\n  fn b() {}\n}\n";
    let terraform = "locals {\n  a = 1\n  b = 2\n  c = 3\n}\n";
    for (path, before, old, new, lines) in [
        ("a.py", &python[..], "y = 1", "else:\n  y = 1", 9..=10),
        ("a.rs", rust, "old", "new", 1..=1),
        ("a.tf", terraform, "locals", "inputs", 1..=1),
    ] {
        let edit = (before.replace(old, new), vec![lines]);
        assert_eq!(compare_with_whole(Path::new(path), before, &[edit]), 0);
    }
}
