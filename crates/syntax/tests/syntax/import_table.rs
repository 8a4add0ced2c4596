//! The resident import table gives the answers that a new one would.

use mcp_cli_syntax::Direction::{Forward, Reverse};

use crate::fixture::Fixture;

/// Pairs the paths that may exist with the lines that each of them may hold.
type Files = &'static [(&'static str, &'static [&'static str])];

#[rustfmt::skip]
const C: Files = &[
    ("a.c src/b.c src/x.h x.h include/x.h include/y.h lib/y.h arch/one/include/asm/z.h arch/two/include/asm/z.h boot.S",
     &["#include \"x.h\"", "#include <y.h>", "#include \"y.h\"", "#include <asm/z.h>", "#include <stdio.h>", "int a;"]),
    ("build/compile_commands.json", &[
        r#"[{"directory": ".", "file": "a.c", "command": "cc -Ilib"}]"#,
        r#"[{"directory": ".", "file": "a.c", "command": "cc -Iarch/one/include"}]"#]),
    ("Makefile", &["include x.h", "all:"]),
];
#[rustfmt::skip]
const SCRIPT: Files = &[
    ("a.ts a.js b.ts b/index.ts src/c.ts lib/c.ts pkg/main.js pkg/other.js page.marko",
     &["import './a'", "import './b'", "import '@/c'", "import 'pkg'", "import './data.json'", "jest.mock('./b')", "let a"]),
    ("tsconfig.json base.json", &[
        r#"{"compilerOptions": {"paths": {"@/*": ["src/*"]}}}"#,
        r#"{"compilerOptions": {"paths": {"@/*": ["lib/*"]}}}"#,
        r#"{"extends": "./base.json"}"#]),
    ("pkg/package.json data.json", &[r#"{"name": "pkg", "main": "main.js"}"#, r#"{"name": "pkg", "main": "other.js"}"#, "{}"]),
];
#[rustfmt::skip]
const RUST: Files = &[
    ("src/lib.rs src/main.rs src/a.rs src/a/b.rs src/b.rs src/b/mod.rs dep/src/lib.rs tests/t.rs",
     &["mod a;", "mod b;", "mod a;\nmod b;", "use crate::a::b;", "pub use b::Item;", "use crate::Item;", "use dep::Item;", "use app::a;", "fn f() {}"]),
    ("Cargo.toml dep/Cargo.toml", &[
        "[package]\nname = \"app\"", "[package]\nname = \"dep\"",
        "[package]\nname = \"app\"\n[dependencies]\ndep = { path = \"dep\" }"]),
];
#[rustfmt::skip]
const GO: Files = &[
    ("main.go a/a.go a/b.go a/a_test.go sub/b/b.go",
     &["import \"x.org/m/a\"", "import \"x.org/n/b\"", "import \"x.org/m/sub/b\"", "import \"fmt\"", "var a int"]),
    ("go.mod sub/go.mod", &["module x.org/m", "module x.org/n", "module x.org/m\nreplace x.org/n => ./sub"]),
];
#[rustfmt::skip]
const PYTHON: Files = &[
    ("a.py b.py p/__init__.py p/a.py p/b.py src/q.py other/q.py tool.pyx",
     &["import a", "from p import b", "from . import a", "import p.a", "import q", "import_module('p.b')", "x = 1"]),
];
#[rustfmt::skip]
const JAVA: Files = &[
    ("m/org/a/A.java m/org/b/B.java t/org/a/T.java t/org/b/B.java flat/A.java",
     &["package org.a;", "import org.a.A;", "import org.b.*;", "import org.b.B;", "class X { A a; B b; }"]),
];

#[rustfmt::skip]
const KOTLIN: Files = &[
    ("A.kt B.kt c/C.kt D.scala p/A.java",
     &["package p\nclass A", "package q\nimport p.A\nclass B", "package p\nclass B : A()", "import p.*\nval b = B()", "import q.B", "class A", "val a = A()"]),
];
#[rustfmt::skip]
const CSHARP: Files = &[
    ("A.cs B.cs s/C.cs s/G.cs", &["namespace P;\nclass A {}", "using P;\nclass B : A {}", "global using P;", "class C : A { B b; }", "class A {}"]),
    ("s/S.csproj", &["<Project/>"]),
];
#[rustfmt::skip]
const SWIFT: Files = &[
    ("Sources/A/a.swift Sources/A/b.swift Sources/B/c.swift App/d.swift", &["import A\nlet x = Cart()", "struct Cart {}", "let y = Cart()", "func f() {}", "f()"]),
    ("Package.swift", &["// A package."]),
];
#[rustfmt::skip]
const ELIXIR: Files = &[
    ("a.ex b.ex c.exs", &["defmodule A do\nend", "defmodule A.B do\nend", "alias A.B", "B.f()", "A.f()"]),
];
#[rustfmt::skip]
const SCRIPTS: Files = &[
    ("bin/tool bin/run", &["#!/usr/bin/env python3\nimport a", "#!/bin/sh\n. lib.sh\nbin/tool", "#!/bin/sh\n./a.py", "import a"]),
    ("a.py b.py", &["import a", "import b"]),
    ("lib.sh", &["bin/run", ". bin/tool", "./b.py"]),
];

#[test]
fn an_updated_table_answers_as_a_new_one_does() {
    compare_with_new_tables(&[C, SCRIPT, RUST, GO, PYTHON, JAVA], 120, 100);
}

#[test]
fn declared_names_and_scripts_are_followed_as_they_change() {
    compare_with_new_tables(&[KOTLIN, CSHARP, SWIFT, ELIXIR, SCRIPTS], 60, 10);
}

fn compare_with_new_tables(projects: &[Files], rounds: usize, min_edges: usize) {
    for (files, seed) in projects.iter().zip(0..) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let all = files
            .iter()
            .flat_map(|(paths, lines)| paths.split(' ').map(move |it| (it, *lines)));
        let all = Vec::from_iter(all);
        let (fixture, mut edges) = (Fixture::new("\n== .ignore\nbuild/"), 0);
        for round in 0..rounds {
            for _ in 0..if round == 0 {
                all.len() * 2
            } else {
                rng.usize(1..3)
            } {
                let (path, lines) = all[rng.usize(..all.len())];
                let is_settings = [".json", ".toml", ".mod"]
                    .iter()
                    .any(|it| path.ends_with(it));
                let count = if is_settings { 1 } else { rng.usize(..4) };
                let text = String::from_iter(
                    (0..count).flat_map(|_| [lines[rng.usize(..lines.len())], "\n"]),
                );
                match rng.usize(..6) {
                    0 => fixture.remove(path),
                    1 if let Some(old) = fixture.read(path) => {
                        fixture.write(path, &format!("\n{old}"))
                    }
                    _ => fixture.write(path, &text),
                }
            }
            for _ in 0..3 {
                let start = if rng.usize(..6) == 0 {
                    ""
                } else {
                    all[rng.usize(..all.len())].0
                };
                let direction = [Forward, Reverse, Reverse][rng.usize(..3)];
                let depth = [1, 1, 2, 9][rng.usize(..4)];
                let [kept, new] = [&fixture, &fixture.reopened()].map(|it| {
                    it.project()
                        .dependencies(&start.into(), direction, depth)
                        .ok()
                });
                assert_eq!(
                    kept, new,
                    "seed {seed}, round {round}: {start} {direction:?} {depth}"
                );
                edges += new.map_or(0, |it| it.edges.len());
            }
        }
        assert!(edges > min_edges, "seed {seed} made only {edges} edges");
    }
}

#[test]
fn each_policy_has_its_own_answers() {
    let open = Fixture::new(
        "\n== a.c\n#include \"x.h\"\n== include/b.c\n#include \"x.h\"\n== lib/x.h\n== include/x.h",
    );
    let mut strict = open.clone();
    strict.deny("include/**");
    let importers = |fixture: &Fixture, path: &str| {
        let found = fixture
            .project()
            .dependencies(&path.into(), Reverse, 9)
            .unwrap();
        (
            Vec::from_iter(found.edges.iter().map(|it| it.from.to_string())).join(" "),
            found.denied,
        )
    };
    for _ in 0..2 {
        assert_eq!(
            importers(&open, "include/x.h"),
            ("a.c include/b.c".to_owned(), 0)
        );
        assert_eq!(importers(&open, "lib/x.h"), (String::new(), 0));
        assert_eq!(importers(&strict, "lib/x.h"), ("a.c".to_owned(), 2));
    }
}

#[test]
fn a_long_chain_needs_no_search_for_each_step() {
    let fixture = Fixture::new("\n== 0.h");
    (1..300).for_each(|n| fixture.write(&format!("{n}.h"), &format!("#include \"{}.h\"", n - 1)));
    let found = fixture
        .project()
        .dependencies(&"0.h".into(), Reverse, usize::MAX);
    assert_eq!(found.unwrap().edges.len(), 299);
    assert_eq!(fixture.searches(), 0);
}
