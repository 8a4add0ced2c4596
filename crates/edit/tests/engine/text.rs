//! Tests what an edit does to a file's text.

use super::*;

#[track_caller]
fn check(before: &str, items: &[Item], after: &str) -> Outcome {
    let project = Project::new(&[("f", before)]);
    let outcome = project.edit(items).unwrap();
    assert_eq!(project.read("f"), after);
    outcome
}

#[test]
fn substitution_syntax_is_written_as_it_is() {
    check(
        "a b\n",
        &[replace("f", "b", r"$1 $& \1 ${0}")],
        "a $1 $& \\1 ${0}\n",
    );
}

#[test]
fn lf_text_applies_to_crlf_and_mixed_files() {
    check(
        "a\r\nb\r\nc\r\n",
        &[replace("f", "a\nb\n", "a\nx\ny\n")],
        "a\r\nx\r\ny\r\nc\r\n",
    );
    check(
        "a\r\nb\r\n",
        &[replace("f", "a", "a\nx")],
        "a\r\nx\r\nb\r\n",
    );
    check(
        "a\r\nb\nc\r\nd\ne",
        &[replace("f", "a\nb\nc\nd\n", "a\nb\nC\nd\n")],
        "a\r\nb\nC\r\nd\ne",
    );
    check("a\r\nb\r\n", &[replace("f", "\nb", "")], "a\r\n");
    check(
        "a\r\nb\r\n",
        &[write("f", Part::Whole, "x\ny\nz\n")],
        "x\r\ny\r\nz\r\n",
    );
    check(
        "a\r\nb\r\n",
        &[write("f", Part::Lines(1..=1), "x\ny")],
        "x\r\ny\r\nb\r\n",
    );
    check(
        "a\r\nb\r\n",
        &[replace("f", "a\r\nb\r\n", "a\nb\n")],
        "a\nb\n",
    );
}

#[test]
fn every_byte_outside_the_edit_is_kept_in_any_encoding() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<u8>>()
    };
    let cases: [(Vec<u8>, Vec<u8>); 4] = [
        ("\u{feff}old\r\n".into(), "\u{feff}néw\r\n".into()),
        ("a\0b old".into(), "a\0b néw".into()),
        (
            utf16("😀 old\r\n", u16::to_le_bytes),
            utf16("😀 néw\r\n", u16::to_le_bytes),
        ),
        (
            utf16("😀 old", u16::to_be_bytes),
            utf16("😀 néw", u16::to_be_bytes),
        ),
    ];
    let project = Project::new(&[]);
    for (before, after) in cases {
        project.write("f", before);
        project.edit(&[replace("f", "old", "néw")]).unwrap();
        assert_eq!(fs::read(project.path("f")).unwrap(), after);
    }
}

#[test]
fn what_the_encoding_cannot_hold_is_refused() {
    let project = Project::new(&[]);
    project.write("latin", b"caf\xE9");
    project.write("broken", b"\xFF\xFEa\0\x00\xD8");
    assert!(
        project
            .refused(|p| p.edit(&[replace("latin", "caf", "→")]))
            .to_string()
            .contains("encoding is not certain")
    );
    assert!(matches!(
        project.refused(|p| p.edit(&[replace("broken", "a", "b")])),
        Error::NotText(..)
    ));
}

#[test]
fn text_that_occurs_twice_is_ambiguous_unless_all_is_set() {
    let project = Project::new(&[("f", "x\ny\nx\naaa\n")]);
    let error = project.refused(|p| p.edit(&[replace("f", "x", "z")]));
    assert!(error.to_string().contains("at lines 1, 3"), "{error}");
    assert!(matches!(
        project.refused(|p| p.edit(&[replace("f", "aa", "b")])),
        Error::Ambiguous(..)
    ));
    let all = Item::Replace {
        path: "f".into(),
        part: Part::Whole,
        old: "x".into(),
        new: "z".into(),
        all: true,
    };
    assert_eq!(
        check("x\ny\nx\n", &[all], "z\ny\nz\n").files[0].changed_lines,
        [1..=1, 3..=3]
    );
}

#[test]
fn indentation_and_trailing_space_may_differ() {
    let outcome = check(
        "class A:\n\n    def f():  \n        x()\n\n\nend\n",
        &[replace(
            "f",
            "def f():\n    x()\n",
            "def f():\n    if y:\n        x()\n",
        )],
        "class A:\n\n    def f():  \n        if y:\n            x()\n\n\nend\n",
    );
    assert!(outcome.files[0].inexact);
    check(
        "{\n\tif a {\n\t\tb\n\t}\n}\n",
        &[replace(
            "f",
            "    if a {\n        b\n    }",
            "    if a {\n        if c {\n            b\n        }\n    }",
        )],
        "{\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n",
    );
    check(
        "a\n\n  b\nc\n",
        &[replace("f", "\n\n\n    b\n\n", "\n\n\n    B\n\n")],
        "a\n\n  B\nc\n",
    );
    check(
        "let x = f(a,\r\n    b);\r\n",
        &[replace("f", "f(a,\n  b)", "g(a,\n  c)")],
        "let x = g(a,\r\n    c);\r\n",
    );
    check("a\n  b\nc\n", &[replace("f", "    b\n", "")], "a\nc\n");
    check("a\n  b", &[replace("f", "    b\n", "    c\n")], "a\n  c");
}

#[test]
fn a_loose_fit_must_be_the_only_one_and_never_splits_a_word() {
    let project = Project::new(&[("f", " a\n  a\nmax = 1\n b\n")]);
    assert!(matches!(
        project.refused(|p| p.edit(&[replace("f", "\ta", "b")])),
        Error::Ambiguous(..)
    ));
    assert!(matches!(
        project.refused(|p| p.edit(&[replace("f", "x = 1\nb", "")])),
        Error::NoMatch { .. }
    ));
}

#[test]
fn a_miss_shows_the_closest_text() {
    let project = Project::new(&[(
        "f",
        "fn other() {}\nfn total(items: &[u32]) -> u32 {\n    items.iter().sum()\n}\n",
    )]);
    let error = project.refused(|p| {
        p.edit(&[replace(
            "f",
            "fn total(items: &[u32]) -> u32 {\n    items.iter().count()",
            "",
        )])
    });
    let closest = "f:2-3, which first differs at line 3:\nfn total(items: &[u32]) -> u32 {\n    items.iter().sum()";
    assert!(error.to_string().ends_with(closest), "{error}");
}

#[test]
fn both_halves_of_a_split_line_count_as_changed() {
    for (old, new, changed) in [
        ("a b", "a\nc", 1..=2),
        ("a b", "a \nb", 1..=2),
        ("b", "c\nb", 1..=2),
        ("a b", "a b\nc", 2..=2),
        ("a b", "c\na b", 1..=1),
    ] {
        let after = "a b\nz\n".replace(old, new);
        let outcome = check("a b\nz\n", &[replace("f", old, new)], &after);
        assert_eq!(outcome.files[0].changed_lines, [changed], "{new:?}");
    }
}

#[test]
fn ranges_refer_to_the_text_before_the_call() {
    let items = [
        replace("f", "1", "one\nuno"),
        write("f", Part::Lines(2..=2), "b\nb"),
        write("f", Part::Lines(4..=5), ""),
    ];
    let outcome = check("1\n2\n3\n4\n5\n6\n", &items, "one\nuno\nb\nb\n3\n6\n");
    assert_eq!(outcome.files[0].changed_lines, [1..=4, 6..=6]);
    let within = Item::Replace {
        path: "f".into(),
        part: Part::Lines(3..=3),
        old: "x".into(),
        new: "y".into(),
        all: false,
    };
    check(
        "a\nx\nx\n",
        &[write("f", Part::Lines(1..=1), "longer\nlines"), within],
        "longer\nlines\nx\ny\n",
    );
}

#[test]
fn overlaps_and_ranges_past_the_end_are_refused() {
    let project = Project::new(&[("f", "1\n2\n3\n")]);
    let overlap = project.refused(|p| {
        p.edit(&[
            write("f", Part::Lines(2..=3), "a"),
            write("f", Part::Lines(1..=2), "b"),
        ])
    });
    assert!(
        overlap.to_string().contains("edits 1 and 2 overlap"),
        "{overlap}"
    );
    assert!(
        project
            .refused(|p| p.edit(&[write("f", Part::Lines(3..=4), "a")]))
            .to_string()
            .contains("ends at line 3")
    );
}

#[test]
fn a_symbol_takes_new_text_with_or_without_its_surroundings() {
    let (class, method) = (
        "class A:\n    def f():\n        1\n\n    x = 2\n",
        "def f():\n        1",
    );
    for new in [
        "    def g():\n        3\n",
        "def g():\n    3",
        "def g():\n        3",
    ] {
        check(
            class,
            &[write("f", Part::Symbol(method.into()), new)],
            "class A:\n    def g():\n        3\n\n    x = 2\n",
        );
    }
    check(
        class,
        &[write("f", Part::Symbol(method.into()), "")],
        "class A:\n\n    x = 2\n",
    );
    for new in ["b = 3", "const a = 1, b = 3;\n"] {
        check(
            "const a = 1, b = 2;\n",
            &[write("f", Part::Symbol("b = 2".into()), new)],
            "const a = 1, b = 3;\n",
        );
    }
}

#[test]
fn deleting_an_item_that_shares_its_line_takes_one_comma() {
    for (before, item, after) in [
        ("const a = 1, b = 2;\n", "a = 1", "const b = 2;\n"),
        ("enum E { A, B = 2 }\n", "A", "enum E { B = 2 }\n"),
        ("const a = 1, b = 2;\n", "b = 2", "const a = 1;\n"),
        ("const a = 1,\r\n  b = 2;\r\n", "a = 1", "const b = 2;\r\n"),
        (
            "enum E {\n  A, B,\n  C\n}\n",
            "B",
            "enum E {\n  A,\n  C\n}\n",
        ),
        (
            "enum E {\n  A, B,\n  C\n}\n",
            "A",
            "enum E {\n  B,\n  C\n}\n",
        ),
    ] {
        check(before, &[write("f", Part::Symbol(item.into()), "")], after);
    }
}

/// Whatever is asked, an edit answers without a panic, and leaves alone what it does not match.
#[test]
fn random_edits_change_only_what_they_match() {
    let mut rng = fastrand::Rng::with_seed(5);
    let pieces = [
        "a", "é", " ", "\t", "\n", "\n", "\r\n", "b:", "😀", "\u{a0}",
    ];
    let mut text = |most| {
        (0..rng.usize(1..most))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect::<String>()
    };
    let project = Project::new(&[]);
    for _ in 0..3000 {
        let (before, old, new) = (format!("HEAD\n{}\nTAIL", text(24)), text(6), text(6));
        project.write("f", &before);
        // The last item fails, which spares the disk; the first has been planned in full by then.
        let probe = [
            replace("f", &old, &new),
            replace("f", "HEAD", ""),
            replace("f", "TAIL", ""),
            delete("absent"),
        ];
        let failed = project.edit(&probe).expect_err("the probe").failed_items();
        assert!(
            matches!(failed[..], [3] | [0, 3]),
            "{failed:?} {before:?} {old:?} {new:?}"
        );
    }
}
