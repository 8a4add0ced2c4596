//! Renames without a server, in every language.

use testkit::{Project, json};

use crate::{assert_has, edit};

/// Keeps one side of each `«A|B»`.
fn choose(text: &str, side: usize) -> String {
    let parts = text.split(['«', '»']).enumerate();
    String::from_iter(parts.map(|(index, part)| match index % 2 {
        0 => part,
        _ => part.split('|').nth(side).unwrap(),
    }))
}

#[test]
fn each_use_is_renamed_and_nothing_else() {
    let project = Project::new();
    let mut agent = project.agent("a");
    for case in include_str!("renames_by_name.txt").split("\n=== ").skip(1) {
        let mut files = case
            .split("\n== ")
            .map(|it| it.split_once('\n').unwrap_or((it, "")));
        let header = Vec::from_iter(files.next().unwrap().0.split(' '));
        let ([target, old, new], files) = (header.try_into().unwrap(), Vec::from_iter(files));
        let before = |text: &str| choose(text, 0).replace(['¤', '§'], old) + "\n";
        let after = |text: &str| {
            choose(text, 1)
                .replace('¤', new)
                .replace('§', &format!("{old}: {new}"))
                + "\n"
        };
        for (path, text) in &files {
            project.write(path.replace('¤', old), before(text));
        }
        let reply = edit(&mut agent, json!([{"path": target, "rename": new}])).ok();
        for (path, text) in &files {
            let path = path.replace('¤', new);
            assert_eq!(project.read(&path), after(text), "{target}: {reply}");
            std::fs::remove_file(project.path(&path)).unwrap();
        }
    }
}

#[test]
fn doubtful_uses_and_notebook_cells_are_listed_but_locals_are_not() {
    let cell = json!({"cell_type": "code", "metadata": {}, "source": ["x = 1\n", "cache.get(x)"]});
    let notebook = json!({"cells": [cell], "nbformat": 4, "nbformat_minor": 4}).to_string();
    let library = "class Cache:\n    def get(self): ...\ndef f(thing, get):\n    thing.get()\n    return get\n";
    let project = Project::with_files(&[("a.py", library), ("n.ipynb", &notebook)]);
    let edits = json!([{"path": "a.py#Cache.get", "rename": "lookup"}]);
    assert_has(
        &edit(&mut project.agent("a"), edits).ok(),
        &[
            "may mean it:\na.py:4 thing.get()\nnot changed in other files:\nn.ipynb#cell1:2 cache.get(x)",
        ],
    );
}

#[test]
fn a_member_may_not_take_the_name_of_an_inherited_one() {
    let files = [
        ("a.rb", "class Base\n  def save; end\nend\n"),
        ("b.rb", "class Cart < Base\n  def store; end\nend\n"),
    ];
    let project = Project::with_files(&files);
    let mut agent = project.agent("a");
    for (path, new, place) in [("#store", "save", "a.rb:2"), ("#save", "store", "b.rb:2")] {
        let reply = edit(&mut agent, json!([{"path": path, "rename": new}])).err();
        assert_has(&reply, &["would collide", place]);
    }
}

#[test]
fn a_first_letter_that_would_change_a_uses_meaning_is_refused() {
    let project = Project::with_files(&[
        ("a.tsx", "function Card() {}\nconst a = <Card />;\n"),
        ("b.tsx", "type Size = 1;\nconst b: Array<Size> = [];\n"),
        ("go.mod", "module m\n"),
        (
            "lib/a.go",
            "package lib\nfunc Load() {}\nfunc Save() { Save() }\n",
        ),
        (
            "main.go",
            "package main\nimport \"m/lib\"\nfunc main() { lib.Load() }\n",
        ),
        ("a.rb", "LIMIT = 1\ndef f; LIMIT; end\n"),
        ("a.dart", "void fetch() {}\n"),
        ("b.dart", "import 'a.dart';\nvoid main() { fetch(); }\n"),
    ]);
    let mut agent = project.agent("a");
    for (path, new, problem) in [
        ("#Card", "card", "HTML element at a.tsx:2"),
        ("#Load", "load", "its package at main.go:3"),
        ("#LIMIT", "limit", "no constant at a.rb:1"),
        ("#fetch", "_fetch", "its library at b.dart:2"),
    ] {
        let reply = edit(&mut agent, json!([{"path": path, "rename": new}])).err();
        assert_has(&reply, &[problem]);
    }
    for (path, new) in [("#Size", "size"), ("#Save", "save")] {
        edit(&mut agent, json!([{"path": path, "rename": new}])).ok();
    }
}

#[test]
fn a_setter_and_one_of_several_arities_need_a_server() {
    let project = Project::with_files(&[
        ("a.rb", "def discount=(v); end\n"),
        ("a.ex", "def fetch(a), do: a\ndef fetch(a, b), do: b\n"),
    ]);
    for path in ["a.rb#discount=", "a.ex#fetch/2"] {
        let reply = edit(
            &mut project.agent("a"),
            json!([{"path": path, "rename": "other"}]),
        )
        .err();
        assert_has(&reply, &["takes a language server"]);
    }
}

#[test]
fn guesses_are_named_and_a_quoted_name_comes_before_prose() {
    let text = "class Cart:\n    def tally(self): ...\n# tally\nCart().tally()\nthing.tally()\ngetattr(thing, 'tally')\n";
    let project = Project::with_files(&[("a.py", text)]);
    let edits = json!([{"path": "#tally", "rename": "count_up"}]);
    assert_has(
        &edit(&mut project.agent("a"), edits).ok(),
        &["a library's: a.py:5\n", "comments:\na.py:6 getattr"],
    );
}

#[test]
fn a_member_of_a_dependencys_trait_is_refused() {
    let text = "struct A;\nimpl std::fmt::Display for A {\n    fn fmt(&self) {}\n}\n\
        trait Own<T> {\n    fn go(&self);\n}\nimpl crate::Own<u8> for A {\n    fn go(&self) {}\n}\n";
    let project = Project::with_files(&[("lib.rs", text)]);
    let mut agent = project.agent("a");
    for (path, reason) in [
        ("lib.rs:3:fmt", "the trait Display"),
        ("lib.rs:9:go", "2 definitions"),
    ] {
        let reply = edit(&mut agent, json!([{"path": path, "rename": "other"}])).err();
        assert_has(&reply, &[reason]);
    }
}

#[test]
fn a_name_that_the_language_makes_from_the_old_one_is_listed() {
    for (path, definition, name, user, text) in [
        (
            "a.cs",
            "class RouteAttribute {}",
            "RouteAttribute",
            "b.cs",
            "[Route] class B {}",
        ),
        (
            "a.kt",
            "class R { var lastSeen = 1 }",
            "lastSeen",
            "B.java",
            "class B { int n = r.getLastSeen(); }",
        ),
        (
            "a.rb",
            "def ready?; end",
            "ready?",
            "b.rb",
            "expect(a).to be_ready",
        ),
        (
            "a.js",
            "export const vFocus = {}",
            "vFocus",
            "b.vue",
            "<template><p v-focus /></template>",
        ),
        (
            "a.scss",
            "$gap-size: 1px;",
            "$gap-size",
            "b.scss",
            "a { top: $gap_size }",
        ),
    ] {
        let project = Project::with_files(&[(path, definition), (user, text)]);
        let new = if name.starts_with('$') {
            "$fresh"
        } else {
            "fresh"
        };
        let edits = json!([{"path": format!("{path}#{name}"), "rename": new}]);
        assert_has(
            &edit(&mut project.agent("a"), edits).ok(),
            &[&format!("{user}:1 {text}")],
        );
    }
}

#[test]
fn a_custom_property_keeps_its_dashes() {
    let project = Project::with_files(&[("a.css", ":root { --gap: 1px }")]);
    let edits = json!([{"path": "a.css#--gap", "rename": "space"}]);
    assert_has(
        &edit(&mut project.agent("a"), edits).err(),
        &["other marks"],
    );
}
