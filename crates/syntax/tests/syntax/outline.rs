//! Outlines, and finding symbols in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_cli_syntax::{Error, MAX_PARSE_BYTES, Outline, Symbol, Syntax, syntax_errors};

pub fn samples() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    paths.sort();
    paths
        .into_iter()
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

pub fn outline(path: impl AsRef<Path>, text: &str) -> Arc<Outline> {
    Syntax::new(None).outline(path.as_ref(), text).unwrap()
}

fn listing(outline: &Outline) -> String {
    let row = |symbol: &Symbol| {
        let (kind, name) = (symbol.kind.as_str(), outline.qualified_name(symbol));
        format!("{}-{} {kind} {name}\n", symbol.start_line, symbol.end_line)
    };
    outline.symbols().iter().map(row).collect()
}

/// Returns the text of each symbol that `name` selects in a sample.
fn selected(file: &str, name: &str) -> Vec<String> {
    let (path, text) = samples()
        .into_iter()
        .find(|(path, _)| path.ends_with(file))
        .unwrap();
    outline(path, &text)
        .select(name)
        .iter()
        .map(|it| text[it.bytes.clone()].to_owned())
        .collect()
}

#[test]
fn each_language_has_its_outline() {
    let listings = samples().into_iter().map(|(path, text)| {
        format!(
            "== {}\n{}",
            path.file_name().unwrap().display(),
            listing(&outline(&path, &text))
        )
    });
    insta::assert_snapshot!(listings.collect::<String>());
}

#[test]
fn crlf_and_a_bom_change_nothing() {
    for (path, text) in samples() {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(
            listing(&outline(&path, &saved)),
            listing(&outline(&path, &text)),
            "{path:?}"
        );
    }
}

#[test]
fn every_qualified_name_finds_its_symbol() {
    for (path, text) in samples() {
        let outline = outline(&path, &text);
        for symbol in outline.symbols() {
            let name = outline.qualified_name(symbol);
            let found = outline.find(&name);
            let yields_to_a_definition = !symbol.kind.is_definition() && !found.is_empty();
            let is_in_its_typedef = outline.parent(symbol).is_some_and(|it| found.contains(&it));
            assert!(
                found.contains(&symbol) || yields_to_a_definition || is_in_its_typedef,
                "{name} in {path:?}"
            );
        }
    }
}

#[test]
fn one_of_several_declared_together_is_only_its_own_part() {
    assert_eq!(selected("sample.ts", "other"), ["other = () => 4"]);
    assert_eq!(selected("sample.c", "second"), ["*second"]);
    assert_eq!(selected("sample.go", "Name"), ["Name = string"]);
    assert_eq!(selected("Sample.java", "b"), ["b"]);
}

#[test]
fn a_lone_definition_takes_its_keywords_and_decorators() {
    assert_eq!(
        selected("sample.ts", "VERSION"),
        ["declare const VERSION: string;"]
    );
    assert_eq!(
        selected("sample.ts", "render"),
        ["@Input()\n  @Other()\n  render(): void {}"]
    );
    assert_eq!(
        selected("sample.c", "point"),
        ["struct point {\n\tint x;\n} __packed;"]
    );
    assert_eq!(
        selected("sample.js", "Walker.next"),
        ["Walker.prototype.next = function () {};"]
    );
}

#[test]
fn names_prefer_definitions_and_full_matches() {
    assert_eq!(selected("sample.rs", "next"), ["fn next() {}"]);
    assert_eq!(selected("sample.rs", "Display::fmt"), ["fn fmt(&self) {}"]);
    assert_eq!(selected("sample.md", "install-v12").len(), 1);
    for (file, name) in [
        ("sample.rs", "Parser"),
        ("sample.c", "start"),
        ("sample.c", "node"),
    ] {
        assert_eq!(selected(file, name).len(), 1, "{name}");
    }
    assert_eq!(selected("sample.c", "choice").len(), 2);
    assert_eq!(selected("sample.rs", "Token.next").len(), 0);
}

#[test]
fn an_unknown_name_gets_the_nearest_ones() {
    let outline = outline(
        "a.py",
        "class A:\n  def parse_all(s): pass\n  def other(s): pass\n",
    );
    assert_eq!(outline.nearest("parseAl", 3), ["A.parse_all"]);
}

#[test]
fn a_header_is_read_as_c_or_cpp_by_its_contents() {
    assert_eq!(
        listing(&outline("a.h", "class A { void f() {} };")),
        "1-1 class A\n1-1 method A.f\n"
    );
    assert_eq!(
        listing(&outline("a.h", "int new(struct class *class);")),
        "1-1 declaration new\n"
    );
}

#[test]
fn a_broken_file_gives_what_can_be_found() {
    for (path, text) in [
        (
            "a.rs",
            "fn before() {}\nfn broken() { let = ; }\nfn after() {}\n",
        ),
        (
            "a.py",
            "def before(): pass\ndef broken():\n    x = = 1\ndef after(): pass\n",
        ),
        (
            "a.c",
            "void before(void) {}\nvoid broken(void) {\n\tif (a) {\n}\nvoid after(void) {}\n",
        ),
    ] {
        let outline = outline(path, text);
        assert_eq!(
            (outline.find("before").len(), outline.find("after").len()),
            (1, 1),
            "{path}"
        );
        assert!(
            !syntax_errors(Path::new(path), text).unwrap().is_empty(),
            "{path}"
        );
    }
    let errors = syntax_errors(Path::new("a.rs"), "fn a() {}\nfn b() { let a = 1 }\n").unwrap();
    assert_eq!(
        (errors[0].line, errors[0].message.as_str()),
        (2, "missing `;`")
    );
    assert_eq!(syntax_errors(Path::new("a.rs"), "fn a() {}"), Ok(vec![]));
}

#[test]
fn mangled_samples_give_ranges_inside_the_text() {
    let mut random = fastrand::Rng::with_seed(4);
    for (path, text) in samples() {
        for _ in 0..60 {
            let mut text: Vec<char> = text.chars().collect();
            for _ in 0..4 {
                let at = random.usize(..text.len() - 20);
                let inserted = random.choice(Vec::from_iter("{}()\"'\\#/*é\n".chars()));
                text.splice(at..at + random.usize(..20), inserted);
            }
            let text: String = text[..random.usize(..text.len())].iter().collect();
            for symbol in outline(&path, &text).symbols() {
                assert!(
                    text.get(symbol.bytes.clone()).is_some(),
                    "{symbol:?} in {text}"
                );
                assert!(symbol.start_line <= symbol.end_line, "{symbol:?} in {text}");
            }
        }
    }
}

#[test]
fn deep_nesting_gives_an_outline_or_an_error() {
    for (path, _) in samples() {
        let text = format!("x = {}{}", "[{(".repeat(10_000), ")}]".repeat(10_000));
        let parsed = Syntax::new(None).outline(&path, &text);
        assert!(matches!(parsed, Ok(_) | Err(Error::Stalled)), "{path:?}");
    }
}

#[test]
fn what_cannot_be_parsed_is_refused() {
    let syntax = Syntax::new(None);
    assert_eq!(
        syntax.outline(Path::new("a.pl"), "def a; end"),
        Err(Error::NoGrammar)
    );
    let large = " ".repeat(MAX_PARSE_BYTES + 1);
    assert_eq!(
        syntax.outline(Path::new("a.js"), &large),
        Err(Error::TooLarge)
    );
    assert_eq!(
        syntax.outline(Path::new("a.c"), &large.repeat(8)),
        Err(Error::TooLarge)
    );
}

#[test]
fn only_a_files_last_two_texts_stay_in_memory() {
    let syntax = Syntax::new(None);
    let is_kept = |text: &str| syntax.outline_and_hit(Path::new("a.rs"), text).1;
    let texts = [
        "fn a() {}",
        "fn b() {}",
        "fn a() {}",
        "fn c() {}",
        "fn a() {}",
        "fn b() {}",
    ];
    assert_eq!(texts.map(is_kept), [false, false, true, false, true, false]);
}

#[test]
fn outlines_outlive_the_process_and_a_damaged_entry_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let text = "fn repeated() {}\n".repeat(200);
    let sources = |text: &str| {
        let syntax = Syntax::new(Some(folder.path().to_owned()));
        for path in ["a.rs", "copy.rs"] {
            assert_eq!(
                syntax.outline(Path::new(path), text).unwrap(),
                outline(path, text)
            );
        }
        let stats = syntax.stats();
        (stats.parsed, stats.from_disk, stats.from_memory)
    };
    assert_eq!(sources(&text), (1, 0, 1));
    assert_eq!(sources(&text), (0, 1, 1));

    let only_entry = |path: &Path| fs::read_dir(path).unwrap().next().unwrap().unwrap().path();
    let entry = only_entry(&only_entry(folder.path()));
    let mut bytes = fs::read(&entry).unwrap();
    bytes[5] ^= 1;
    fs::write(entry, bytes).unwrap();
    assert_eq!(sources(&text), (1, 0, 1));
    assert_eq!(
        sources(&text.replacen("repeated", "repeatex", 1)),
        (1, 0, 1)
    );
}

#[test]
fn a_symbol_does_not_cover_another_that_is_declared_with_it() {
    for (path, text, parts) in [
        ("a.py", "a = b = 1", ["a", "b = 1"]),
        ("a.go", "package p\nvar a, b = 1, 2", ["a", "b"]),
        ("a.go", "package p\nconst a, b = 1, 2", ["a", "b"]),
        (
            "a.c",
            "int a(void), b(int c, int d);",
            ["a(void)", "b(int c, int d)"],
        ),
        ("a.ts", "export const { a, b } = actions;", ["a", "b"]),
        (
            "a.rs",
            "thread_local!(static A: u8 = 1; static B: u8 = 2);",
            ["static A: u8 = 1;", "static B: u8 = 2"],
        ),
    ] {
        let outline = outline(path, text);
        let found: Vec<_> = outline
            .symbols()
            .iter()
            .map(|it| &text[it.bytes.clone()])
            .collect();
        assert_eq!(found, parts, "{text}");
    }
}

#[test]
fn an_extension_may_be_in_capitals() {
    for (path, text) in [
        ("README.MD", "# a"),
        ("A.C", "int a;"),
        ("a.C", "class a {};"),
    ] {
        assert_eq!(outline(path, text).find("a").len(), 1, "{path}");
    }
}

/// Returns the text of the one symbol that `name` selects.
fn only<'a>(path: &str, text: &'a str, name: &str) -> &'a str {
    let outline = outline(path, text);
    match outline.select(name)[..] {
        [symbol] => &text[symbol.bytes.clone()],
        _ => panic!("{name} in {text}:\n{}", listing(&outline)),
    }
}

#[test]
fn macros_and_attributes_do_not_hide_a_class() {
    for header in [
        "class NetExport Socket",
        "class [[deprecated]] NET_API Socket",
        "class [[deprecated(\"old\")]] Socket final",
        "class NET_API Socket NET_SEALED",
        "class __declspec(dllexport) Socket",
        "class __attribute__((visibility(\"default\"))) Socket : public Base<int>",
        "class NET_API alignas(8) Socket NET_SEALED : Base",
        "struct net_export Socket",
        "template <class T> class NET_API Socket<T*>",
    ] {
        let text = format!("{header}\n{{\npublic:\nint port() {{ return 1; }}\n}};\n");
        let found = listing(&outline("s.hpp", &text)).replace("struct", "class");
        assert_eq!(
            found, "1-5 class Socket\n4-4 method Socket.port\n",
            "{header}"
        );
        assert_eq!(only("s.hpp", &text, "Socket"), text.trim());
    }
    let text = "class NetExport URL { URL(Other) {} };\nstruct stat info {};\nstruct stat f() {}\n";
    assert_eq!(
        listing(&outline("a.cc", text)),
        "1-1 class URL\n1-1 method URL.URL\n2-2 variable info\n3-3 function f\n"
    );
}

#[test]
fn a_function_that_a_macro_defines_is_named_by_its_arguments() {
    for (definition, name) in [
        ("TEST(Cart, Sums) { }", "Sums"),
        ("TEST_F(Cart, Sums) { }", "Cart.Sums"),
        ("HANDLER(on_start) { return 1; }", "on_start"),
        ("BOOST_FIXTURE_TEST_CASE(sums, Cart) { }", "sums"),
        ("TEST_CASE(\"it sums\", \"[cart]\") { }", "it sums"),
    ] {
        for (path, before, after) in [
            ("a.cc", "namespace n {\n", "\n}"),
            ("a.cc", "", ""),
            ("a.c", "int a;\n", ""),
        ] {
            assert_eq!(
                only(path, &[before, definition, after].concat(), name),
                definition
            );
        }
    }
}

#[test]
fn a_function_is_a_member_whatever_its_key_or_wrapper() {
    let text = "export const api = { \"get-user\": () => 1, [\"drop\"]: () => 2, save: debounce(() => 3), \
                ['a.b']() {}, 404: function () {}, ids: rows.map((it) => it.id), size: count(4) };\n\
                class View { redraw = memo(_.throttle(() => 5, 10)); }";
    for path in ["a.ts", "a.js"] {
        let outline = outline(path, text);
        let names = Vec::from_iter(
            outline
                .symbols()
                .iter()
                .map(|it| outline.qualified_name(it)),
        );
        assert_eq!(
            names.join(" "),
            "api api.get-user api.drop api.save api.a.b api.404 View View.redraw"
        );
        assert_eq!(only(path, text, "drop"), "[\"drop\"]: () => 2");
    }
}

#[test]
fn overload_signatures_belong_to_their_implementation() {
    for (path, before, function, after) in [
        (
            "a.ts",
            "function other(): void;\n",
            "export function f(a: 1): 1;\n/** Two. */\nexport function f(a: 2): 2\nexport function f(a) { return a; }",
            "",
        ),
        (
            "a.ts",
            "class A {\n",
            "f(a: 1): 1;\nf(a: 2): 2;\n@logged\nf(a) { return a; }",
            "\n}",
        ),
        (
            "a.py",
            "",
            "@overload\ndef f(a: int): ...\n\n@t.overload\ndef f(a: str): ...\ndef f(a):\n    return a",
            "\n",
        ),
    ] {
        assert_eq!(
            only(path, &[before, function, after].concat(), "f"),
            function
        );
    }
    assert_eq!(
        only("a.ts", "function f(): void;\nrun();\nfunction f() {}", "f"),
        "function f() {}"
    );
}

#[test]
fn a_symbol_covers_the_conflicts_that_it_reaches_into() {
    let conflict = |ours: &str, theirs: &str| {
        format!("<<<<<<< HEAD\n{ours}||||||| base\n=======\n{theirs}>>>>>>> topic")
    };
    let values = conflict("    a = 1\n", "    a = 2\n");
    let headers = conflict("def f(a):\n", "def f(b):\n");
    for (path, name, symbol, after) in [
        (
            "a.py",
            "A",
            format!("class A:\n{values}\n    def f(self): pass"),
            "\nb = 1\n",
        ),
        (
            "a.py",
            "A",
            format!("class A:\n    b = 1\n{values}"),
            "\nc = 1\n",
        ),
        (
            "a.py",
            "A",
            format!("class A:\n    b = 1\n{}", conflict("", "    a = 2\n")),
            "\n",
        ),
        (
            "a.py",
            "A",
            "class A:\n    a = 1\n>>>>>>> topic\n    b = 2".to_owned(),
            "\n",
        ),
        ("a.py", "f", format!("{headers}\n    return 1"), "\n"),
        (
            "a.c",
            "f",
            format!(
                "void f(void) {{\n{}\n}}\n}}",
                conflict("if (a) {\n", "if (b) {\n")
            ),
            "\nint g;\n",
        ),
        (
            "a.md",
            "A",
            format!("# A\n{}\nMore.", conflict("One.\n", "Two.\n")),
            "\n# B\n",
        ),
    ] {
        assert_eq!(only(path, &format!("{symbol}{after}"), name), symbol);
    }
    let twice = conflict("def f(): pass\n", "def f(): return\n");
    assert_eq!(outline("a.py", &twice).select("f").len(), 2);
}

#[test]
fn syntax_that_a_grammar_lacks_hides_no_symbol() {
    for (path, before, symbol, after) in [
        (
            "a.ts",
            "",
            "interface f<in out T> {\n  <A>(a: A): T\n  <A, B>(a: A, b: B): T\n}",
            "\n",
        ),
        (
            "a.rs",
            "unsafe extern \"C\" {\n",
            "safe fn f(n: i32) -> i32;",
            "\n}",
        ),
        ("a.py", "", "def f[T = int]():\n    return (1 +\n2)", "\n"),
        ("a.go", "package p\nconst ( e = 1; ", "f = 2", " )\n"),
    ] {
        let text = [before, symbol, after].concat();
        assert_eq!(only(path, &text, "f"), symbol);
        assert_eq!(outline(path, &text).unparsed(), []);
    }
}

#[test]
fn what_misleads_a_grammar_still_has_its_symbols() {
    let kotlin = "package a\n\nactual open class A {\n  actual companion object {\n    actual val B = A()\n  }\n}\n";
    let found = outline("a.kt", kotlin);
    assert_eq!(
        listing(&found),
        "1-1 package a\n3-7 class A\n5-5 variable A.B\n"
    );
    assert!(kotlin[found.find("A")[0].bytes.clone()].starts_with("actual open class"));
    let csharp =
        "class A {\n#if B\n  void F(Span<int> a)\n#else\n  void F(int[] a)\n#endif\n  {\n  }\n}\n";
    assert_eq!(
        listing(&outline("a.cs", csharp)),
        "1-9 class A\n5-8 method A.F\n"
    );
}

#[test]
fn operators_and_extensions_are_found_as_they_are_written() {
    let text = "class A {\n  bool operator ==(Object b) => true;\n}\nextension on Set<A> {}\n";
    let found = outline("a.dart", text);
    for (name, line) in [
        ("==", 2),
        ("A.==", 2),
        ("operator ==", 2),
        ("extension on Set<A>", 4),
    ] {
        assert_eq!(
            Vec::from_iter(found.find(name).iter().map(|it| it.start_line)),
            [line],
            "{name}"
        );
    }
}
