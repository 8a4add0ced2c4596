//! The grammars' scanners are C, keep their state in a kilobyte, and abort the process beyond it.

use std::path::Path;

use mcp_cli_syntax::{Error, Syntax, syntax_errors};

const DEPTH: usize = 600;

/// Each row has a file, the start of its text, and what opens one more level.
const OPENERS: &[(&str, &str, &[&str])] = &[
    (
        "a.kt",
        "val a = ",
        &["\"${", "\"\"\"${", "$$\"$${", "\"${ /*}*/ ", "\"${\"}\" + "],
    ),
    ("a.py", "a = ", &["f'{", "f\"\"\"{"]),
    ("a.rb", "a = ", &["\"#{", "%w[#{", "<<A + ", "<<~A\n#{"]),
    ("a.sh", "echo ", &["\"$(", "<<A ", "$(cat <<A\n"]),
    ("a.cs", "var a = ", &["$\"{", "$$\"\"\"{{", "\n#if A\n"]),
    ("a.php", "<?php $a = ", &["<<<A\n{$a[", "\"{$a["]),
    ("a.tf", "a = ", &["\"${", "<<A\n${"]),
    ("a.scala", "val a = ", &["s\"${", "{\n "]),
    ("a.swift", "let a = ", &["\"\\(", "#\"\\#("]),
    ("a.ex", "a = ", &["\"#{"]),
    ("a.dart", "var a = ", &["'${"]),
    ("a.ts", "let a = ", &["`${"]),
];

fn assert_survives(path: &str, text: &str) {
    let (path, syntax) = (Path::new(path), Syntax::new(None));
    for result in [
        syntax.outline(path, text).map(drop),
        syntax_errors(path, text).map(drop),
    ] {
        assert!(matches!(result, Ok(()) | Err(Error::TooDeep)), "{path:?}");
    }
}

#[test]
fn deeply_nested_strings_abort_no_grammar() {
    for (path, start, openers) in OPENERS {
        for opener in *openers {
            assert_survives(path, &format!("{start}{}\n", opener.repeat(DEPTH)));
        }
    }
}

#[test]
fn many_strings_side_by_side_are_not_too_deep() {
    let text = format!("fun f() {{\n{}}}\n", "  g(\"${a} ${b}\")\n".repeat(DEPTH));
    let outline = Syntax::new(None).outline(Path::new("a.kt"), &text).unwrap();
    assert_eq!(outline.symbols()[0].end_line, DEPTH + 2);
}

#[test]
fn deep_indentation_aborts_no_grammar() {
    for (path, header) in [("a.py", "if 'a':"), ("a.scala", "if a then")] {
        let line = |depth| format!("{}{header}\n", " ".repeat(depth));
        assert_survives(path, &String::from_iter((0..DEPTH).map(line)));
    }
}

#[test]
fn ruby_heredocs_that_just_fill_the_scanner_do_not_abort_it() {
    for last in 245..255 {
        let names = [252, 252, 252, last].map(|it| format!("<<{}", "A".repeat(it)));
        assert_survives("a.rb", &format!("f({})\n", names.join(", ")));
    }
}

#[test]
fn long_delimiters_abort_no_grammar() {
    for length in [127, 255, 256, 2000].into_iter().chain(1008..1026) {
        let (name, marks) = ("A".repeat(length), |mark: &str| mark.repeat(length));
        for (path, text) in [
            ("a.sh", format!("cat <<{name}\na\n{name}\n")),
            ("a.rb", format!("a = <<{name}\na\n{name}\n")),
            ("a.php", format!("<?php $a = <<<{name}\na\n{name};\n")),
            ("a.tf", format!("a = <<{name}\na\n{name}\n")),
            ("a.cpp", format!("auto a = R\"{name}(a){name}\";\n")),
            (
                "a.rs",
                format!("const A: &str = r{0}\"a\"{0};\n", marks("#")),
            ),
            ("a.lua", format!("a = [{0}[a]{0}]\n", marks("="))),
            (
                "a.cs",
                format!("var a = {}{1}a{1};\n", marks("$"), marks("\"")),
            ),
        ] {
            assert_survives(path, &text);
        }
    }
}
