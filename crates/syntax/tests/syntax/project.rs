//! Definitions and references across a project.

use mcp_cli_syntax::{Lines, may_define};

use crate::fixture::Fixture;
use crate::outline::{outline, samples};

fn definitions(fixture: &Fixture, name: &str) -> Vec<String> {
    let found = fixture.project().definitions(name).unwrap().found;
    found
        .iter()
        .map(|it| format!("{}:{}", it.path, it.symbol.start_line))
        .collect()
}

fn references(fixture: &Fixture, name: &str) -> Vec<String> {
    let found = fixture
        .project()
        .references(name, &[], None, 100)
        .unwrap()
        .found;
    found
        .into_iter()
        .map(|it| format!("{}:{} {}", it.path, it.line, it.within.unwrap_or_default()))
        .collect()
}

#[test]
fn the_prefilter_passes_every_definition_in_the_samples() {
    for (path, text) in samples() {
        let lines = Lines::new(&text);
        for symbol in outline(&path, &text)
            .symbols()
            .iter()
            .filter(|it| it.kind.is_definition())
        {
            let word = mcp_cli_syntax::Name::new(&symbol.name).word();
            let line = lines.get(symbol.name_line);
            assert!(may_define(&path, line, word), "{} in {line}", symbol.name);
        }
    }
}

#[test]
fn an_ambiguous_name_gets_every_definition_with_source_first() {
    let fixture = Fixture::new(
        "
== a/tests/t.py
def load(): pass
== vendor/v.go
package v
func load() {}
== z/store.py
class Store:
    def load(self): pass
== z/load.h
int load(void);
== README.md
# load",
    );
    assert_eq!(
        definitions(&fixture, "load"),
        ["z/store.py:2", "a/tests/t.py:1", "vendor/v.go:2"]
    );
    for name in [
        "Store.load",
        "Store::load",
        "z.store.Store.load",
        "store::load",
    ] {
        assert_eq!(definitions(&fixture, name), ["z/store.py:2"], "{name}");
    }
    for name in ["Other.load", "", "(", "a\nb"] {
        assert_eq!(definitions(&fixture, name), [""; 0], "{name}");
    }
}

#[test]
fn files_that_only_call_a_function_are_not_parsed() {
    let fixture = Fixture::new("\n== lock.c\nvoid lock(int *a)\n{\n}");
    for n in 0..20 {
        let caller =
            format!("void f{n}(void)\n{{\n\tlock(&a);\n\tif (lock(b))\n\t\tx = lock(c);\n}}\n");
        fixture.write(&format!("caller{n}.c"), &caller);
    }
    assert_eq!(definitions(&fixture, "lock"), ["lock.c:1"]);
    assert_eq!(fixture.files_parsed(), 1);

    fixture.write("lock.c", "void\n  lock(int *a,\n int b) {}\n");
    assert_eq!(
        definitions(&fixture, "lock"),
        ["lock.c:1"],
        "even when laid out like a call"
    );

    fixture.write("lock.h", "void lock(state_t, int b);\n");
    fixture.write("lock.c", "void\n  lock(\n state_t a, int b) {}\n");
    assert_eq!(
        definitions(&fixture, "lock"),
        ["lock.c:1"],
        "a prototype does not end the search"
    );
}

#[test]
fn a_repeated_lookup_follows_changes_to_any_file() {
    let fixture = Fixture::new("\n== a.py\ndef load(): pass\n== b.py");
    assert_eq!(definitions(&fixture, "load"), ["a.py:1"]);
    fixture.write("b.py", "\ndef load(): pass\n");
    assert_eq!(definitions(&fixture, "load"), ["a.py:1", "b.py:2"]);
    fixture.write("a.py", "");
    assert_eq!(definitions(&fixture, "load"), ["b.py:2"]);
}

#[test]
fn a_misspelt_name_gets_the_nearest_defined_ones() {
    let fixture =
        Fixture::new("\n== a.rs\nimpl A { fn parse_header() { parse_heap() } }\nfn other() {}");
    for name in [
        "parse_haeder",
        "prase_header",
        "parseHeader",
        "B.parse_header",
    ] {
        assert_eq!(
            fixture.project().nearest_names(name, 3).unwrap(),
            ["A.parse_header"],
            "{name}"
        );
    }
}

#[test]
fn references_are_identifiers_outside_comments_and_strings() {
    let fixture = Fixture::new(
        r#"
== a.c
#include <total.h>
int total(void); /* total */
#define SUM total() // total
int f(void) { return puts("total") + subtotal; }
== a.py
def total():
    """total"""
    return f"total {total()}"  # total
== a.rs
/// total
fn f() { println!("total"); }
fn g() { println!("{}", total()); }
fn h() { println!("{total:?}"); }
fn i() { println!("{{total}}"); }
== a.ts
const a = `total`;
const b = `${total}`;
== notes.txt
total"#,
    );
    assert_eq!(
        references(&fixture, "total"),
        [
            "a.c:3 SUM",
            "a.py:3 total",
            "a.rs:3 g",
            "a.rs:4 h",
            "a.ts:2 b"
        ]
    );
}

#[test]
fn references_stop_once_there_are_enough() {
    let fixture = Fixture::new("");
    (0..40).for_each(|n| fixture.write(&format!("{n}.py"), "used()\n"));
    let some = fixture.project().references("used", &[], None, 5).unwrap();
    assert!(some.found.len() > 5 && some.unread_files > 0);
    assert_eq!(some.found.len() + some.unread_files, 40);
}

#[test]
fn two_classes_each_have_their_own_callees() {
    let (step, go) = ("  def step(self): pass\n", "  def go(self): self.step()\n");
    let text = format!("class A:\n{step}{go}class B:\n{go}{step}");
    let fixture = Fixture::new(&format!("\n== a.py\n{text}"));
    let callees = fixture
        .project()
        .callees(&"a.py".into(), &text.into(), 3..=5)
        .unwrap();
    let lines: Vec<_> = callees
        .found
        .iter()
        .map(|it| it.symbol.start_line)
        .collect();
    assert_eq!(lines, [2, 6]);
}
