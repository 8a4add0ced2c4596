//! Syntax errors: none for valid code, and the right line for a mistake.

use std::path::Path;

use mcp_cli_syntax::ErrorKind::{Certain, ConflictMarker, Possible, Unpaired};
use mcp_cli_syntax::{ErrorKind, new_syntax_errors, syntax_errors};

use crate::outline::samples;

fn errors(extension: &str, text: &str) -> Vec<(usize, ErrorKind)> {
    let found = syntax_errors(Path::new(&format!("a.{extension}")), text).unwrap();
    found.iter().map(|it| (it.line, it.kind)).collect()
}

fn new_errors(extension: &str, before: &str, after: &str) -> Vec<(usize, ErrorKind)> {
    let found = new_syntax_errors(Path::new(&format!("a.{extension}")), before, after).unwrap();
    found.iter().map(|it| (it.line, it.kind)).collect()
}

/// Each line of the file is a valid text, and `⏎` is a line break in it.
fn valid_texts() -> Vec<(&'static str, String)> {
    let mut extension = "";
    let mut texts = Vec::new();
    for line in include_str!("valid.txt").lines() {
        match line.strip_prefix("== ") {
            Some(heading) => extension = heading,
            None => texts.push((extension, line.replace('⏎', "\n") + "\n")),
        }
    }
    texts
}

#[test]
fn valid_code_that_a_grammar_rejects_has_no_errors() {
    let mut failures = Vec::new();
    for (extension, text) in valid_texts() {
        for text in [text.replace('\n', "\r\n"), text] {
            let found = errors(extension, &text);
            failures
                .extend((!found.is_empty()).then(|| format!("{extension}: {text:?} {found:?}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_unclosed_bracket_is_found_beside_any_such_code() {
    for (extension, text) in valid_texts() {
        if !matches!(extension, "json" | "yaml" | "toml") {
            let line = text.lines().count() + 1;
            let found = errors(extension, &format!("{text}f(1\n"));
            assert!(found.contains(&(line, Unpaired)), "{text}: {found:?}");
        }
    }
}

#[test]
fn valid_shell_that_the_grammar_rejects_has_no_errors() {
    for text in [
        "for i do\n  echo $i\ndone\n",
        "case $1 in\n  a) echo a ;&\n  b) echo b ;;&\nesac\n",
        "if [ \"$a\" = x -o \\( \"$b\" = ~ -a -n \"$c\" \\) ]; then :; fi\n",
        "case $a in\n  ?*' '?*) : ;;\nesac\n",
        "n=$(($1 + 0)) 2>/dev/null && test \"$n\" = \"$1\"\n",
    ] {
        assert_eq!(errors("sh", text), [], "{text}");
    }
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    #[rustfmt::skip]
    let cases = [
        ("rs", "fn a() {\n    if b {\n        c();\n\n    d();\n}\n\nfn e() {}\n", 2, Unpaired),
        ("rs", "fn a() {\n    if b\n        c();\n    }\n    d();\n}\n", 4, Unpaired),
        ("rs", "fn a() {\n    b(\"c);\n    d(\"e\");\n    f(\"g\");\n}\n", 2, Unpaired),
        ("rs", "fn a<'b>() {\n    /* /* */\n}\n", 2, Unpaired),
        ("java", "class A {\n  void f() {\n    g('(', \")\"];\n  }\n}\n", 3, Unpaired),
        ("java", "class A {\n  void f() {\n    int g = 1\n    return;\n  }\n}\n", 3, Certain),
        ("go", "package p\nvar a = `(`\nvar b = \"c\n", 3, Unpaired),
        ("ts", "const a = /[(]/;\nconst b = `(${c(1}`;\n", 2, Unpaired),
        ("tsx", "const a = <p>it's :)</p>;\nconst b = [<i>{c(}</i>];\n", 2, Unpaired),
        ("js", "let a = 1;\nlet b = ;\n", 2, Certain),
        ("c", "#if A\nint f(int a) {\n#else\nint f(long a {\n#endif\n}\n", 4, Unpaired),
        ("c", "int f(void) {\n  int a = 1\n  return a;\n}\n", 2, Certain),
        ("cpp", "auto a = R\"x(\")x\";\nint b = (1'000;\n", 2, Unpaired),
        ("py", "a = f'{b[\"(\"]:>{c}}'\nd = [1,\ne = 2\n", 2, Unpaired),
        ("py", "def a():\n    b = 1\n      c = 2\n    d = 3\n", 3, Certain),
        ("py", "def a():\n    b = 1\n  c = 2\n", 3, Certain),
        ("py", "def a():\nb = 1\n", 2, Certain),
        ("py", "if a:\n\tb = 1\n        c = 2\n", 3, Certain),
        ("py", "a = 1\nif a\n    b = 1\n", 2, Certain),
        ("py", "a = 1\nb = (c d)\n", 2, Possible),
        ("rb", "class A\n  def b\n    if c\n      d\n  end\nend\n", 3, Unpaired),
        ("php", "<?php\n$a = 1\n$b = 2;\n", 2, Possible),
        ("lua", "local a = [[ ( ]]\nf(1\n", 2, Unpaired),
        ("sh", "a() {\n  if b; then\n    c\n}\n", 2, Unpaired),
        ("sql", "-- (\nCREATE TABLE a (b int;\n", 2, Unpaired),
        ("vue", "<template>(</template>\n<script>\nf(1\n</script>\n", 3, Unpaired),
        ("json", "{\n\"a\": 1 \"b\": 2}", 2, Certain),
        ("json", "{\n\"a\": 1,}", 2, Certain),
        ("jsonl", "{}\n{\n{}\n", 2, Certain),
        ("yaml", "a: 1\nb: [1, 2\n", 2, Certain),
        ("yaml", "a: 1\n{{- if .b }}\nc: 2\n{{- end }}\n", 2, Possible),
        ("toml", "a = 1\nname = \"x\n", 2, Certain),
        ("toml", "a = 1\na = 2\n", 2, Certain),
    ];
    let mut failures = Vec::new();
    for (extension, text, line, kind) in cases {
        let mut found = errors(extension, text);
        found.retain(|it| it.1 != Possible || kind != Unpaired);
        failures.extend((found != [(line, kind)]).then(|| format!("{text:?} {found:?}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn brackets_that_the_preprocessor_pairs_are_not_called_mistakes() {
    for text in [
        "#define BEGIN {\nvoid f(void) BEGIN\n}\n",
        "void f(void) {\n#ifdef A\nif (a) {\n#endif\n#ifndef A\nif (b) {\n#endif\n}\n}\n",
    ] {
        assert!(
            errors("c", text).iter().all(|it| it.1 == Possible),
            "{text}"
        );
    }
}

#[test]
fn a_components_blocks_and_brackets_must_pair_up() {
    #[rustfmt::skip]
    let cases = [
        ("svelte", "{#if a}\n{#each b as c}{/* if */ c}{/each}\n{:else}\n{/if}\n", vec![]),
        ("svelte", "{#if a}\n{#each b as c}\n{/if}\n{/key}\n", vec![2, 4]),
        ("vue", "<template>\n<p>{{ f(':)') }}</p>\n</template>\n", vec![]),
        ("vue", "<template>\n<b>{{ total(3 }}</b>\n<p>\n</template>\n", vec![2, 3]),
    ];
    for (extension, text, expected) in cases {
        let mut lines = Vec::from_iter(errors(extension, text).into_iter().map(|it| it.0));
        lines.sort();
        assert_eq!(lines, expected, "{text}");
    }
}

#[test]
fn a_conflict_is_reported_as_its_markers() {
    let conflict = "<<<<<<< HEAD\nf(1,\n=======\nf(2,\n>>>>>>> topic\n";
    let markers = [1, 3, 5].map(|line| (line, ConflictMarker));
    assert_eq!(errors("py", &format!("{conflict}  3)\n")), markers);
    assert_eq!(errors("py", &format!("a = '''\n{conflict}'''\n")), []);
}

#[test]
fn an_edit_is_blamed_only_for_its_own_errors() {
    let before = "fn a() { let b = c d; }\n\n\n\nfn e() {\n    f(g, h);\n}\n";
    assert_eq!(errors("rs", before), [(1, Possible)]);
    for harmless in [
        format!("\n{before}"),
        before.replace('d', "renamed"),
        before.replace("g, ", ""),
    ] {
        assert_eq!(new_errors("rs", before, &harmless), [], "{harmless}");
    }
    assert_eq!(
        new_errors("rs", before, &before.replace("g,", "g")),
        [(6, Possible)]
    );
    assert_eq!(
        new_errors("rs", before, &before.replace("h)", "h")),
        [(6, Unpaired)]
    );
    // An old trailing comma does not hide a new mistake.
    assert_eq!(
        new_errors("json", "[[1,],\n2, 3]", "[[1,],\n2 3]"),
        [(2, Certain)]
    );
}

#[test]
fn mangled_samples_give_lines_inside_the_text() {
    let mut random = fastrand::Rng::with_seed(5);
    let pieces = Vec::from_iter(
        "{ } ( ) \" ' ` \\ # /* é \n < > / ${ f\" r#\" R\" \n#else\n \n=======\n".split(' '),
    );
    for (path, text) in samples()
        .into_iter()
        .filter(|it| !it.0.ends_with("sample.md"))
    {
        for _ in 0..60 {
            let mut text: Vec<char> = text.chars().collect();
            for _ in 0..4 {
                let at = random.usize(..text.len());
                text.splice(at..at, random.choice(&pieces).unwrap().chars());
            }
            let text: String = text[..random.usize(1..text.len())].iter().collect();
            for error in syntax_errors(&path, &text).unwrap() {
                assert!(
                    (1..=text.lines().count()).contains(&error.line),
                    "{error:?} in {text}"
                );
            }
        }
    }
}

#[test]
fn a_ruby_heredoc_with_a_long_name_does_not_abort_the_process() {
    let (path, long) = (std::path::Path::new("a.rb"), "A".repeat(300));
    for opener in [
        format!("<<{long}"),
        format!("<<~\"{long}\""),
        format!("<<'A\n{long}'"),
    ] {
        let text = format!("describe \"#<<\" do\n  # {long}\nend\ndef f\n  x = {opener}\nend\n");
        let outline = mcp_cli_syntax::Syntax::new(None)
            .outline(path, &text)
            .unwrap();
        let names = Vec::from_iter(outline.symbols().iter().map(|it| &it.name[..]));
        assert_eq!(names, ["#<<", "f"]);
        mcp_cli_syntax::syntax_errors(path, &text).unwrap();
    }
}
