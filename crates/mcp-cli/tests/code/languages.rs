//! What every language promises, through the real programs.

use std::fs;
use std::path::Path;

use testkit::{Project, Rpc, json, program};

/// Each row has a file, and its text, in which `total` holds `marker`, and is used once below.
#[rustfmt::skip]
const FILES: &[(&str, &str)] = &[
    ("a.rb", "def total(a)\n  marker(a)\nend\n# total\ntotal(1)\n"),
    ("Rakefile", "def total(a)\n  marker(a)\nend\n# total\ntotal(1)\n"),
    ("a.php", "<?php\nfunction total($a) {\n  marker($a);\n}\n// total\ntotal(1);\n"),
    ("a.cs", "class A {\nvoid total(int a) {\n  marker(a);\n}\n// total\nvoid b() { total(1); }\n}\n"),
    ("a.kt", "fun total(a: Int) {\n  marker(a)\n}\n// total\nval b = total(1)\n"),
    ("a.swift", "func total(_ a: Int) {\n  marker(a)\n}\n// total\ntotal(1)\n"),
    ("a.scala", "def total(a: Int) = {\n  marker(a)\n}\n// total\nval b = total(1)\n"),
    ("a.dart", "void total(int a) {\n  marker(a);\n}\n// total\nvar b = total(1);\n"),
    ("a.ex", "defmodule A do\ndef total(a) do\n  marker(a)\nend\n# total\ndef b, do: total(1)\nend\n"),
    ("a.lua", "function total(a)\n  marker(a)\nend\n-- total\ntotal(1)\n"),
    ("a.zig", "fn total(a: u8) void {\n  marker(a);\n}\n// total\nconst b = total(1);\n"),
    ("a.sh", "total() {\n  echo $(marker a)\n}\n# total\ntotal 1\n"),
    ("bin/tool", "#!/usr/bin/env bash\n\ntotal() {\n  echo $(marker a)\n}\n# total\ntotal 1\n"),
    ("a.sql", "CREATE VIEW total AS\n  SELECT marker(a)\n  FROM b;\n-- total\nSELECT * FROM total;\n"),
    ("a.proto", "message total {\n  option (marker) = 1;\n}\n// total\nmessage B { total b = 1; }\n"),
    ("a.tf", "variable \"total\" {\n  default = marker(1)\n}\n# total\noutput \"b\" { value = var.total }\n"),
    ("a.scss", "@mixin total {\n  width: marker(1);\n}\n// total\na { @include total; }\n"),
    ("a.html", "<script>\nfunction total(a) {\n  marker(a)\n}\n</script>\n<p>total</p>\n<a onclick=\"total(1)\"></a>\n"),
    ("a.vue", "<script setup>\nfunction total(a) {\n  marker(a)\n}\n</script>\n<template><p>total</p>\n{{ total(1) }}</template>\n"),
    ("a.svelte", "<script>\nfunction total(a) {\n  marker(a)\n}\n</script>\n<p>total</p>\n{total(1)}\n"),
    ("a.astro", "---\nfunction total(a) {\n  marker(a)\n}\n---\n<p>total</p>\n{total(1)}\n"),
];

fn check(project: &Project, rpc: &mut Rpc, path: &str, text: &str) {
    project.write(path, text);
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let body = lines.iter().position(|it| it.contains("marker")).unwrap();
    let symbol = lines[body - 1..=body + 1].concat().replace('\r', "");
    let mut call = |tool: &str, arguments| rpc.tool(tool, arguments).ok().replace('\r', "");

    let read = call("read", json!({"targets": ["#total"]}));
    let header = format!("==> {path}:{body}-{} ", body + 2);
    assert!(read.contains(&header) && read.contains(&symbol), "{read}");
    let folded = call("read", json!({"targets": [path], "fold": true}));
    assert!(folded.contains(lines[body - 1].trim()), "{folded}");
    let hits = call("grep", json!({"pattern": "marker"}));
    let is_label = |it: &str| it.starts_with('#') && it.ends_with("total");
    assert!(hits.lines().any(is_label), "{hits}");
    let uses = call(
        "code",
        json!({"op": "refs", "target": format!("{path}#total")}),
    );
    assert!(
        uses.contains("\n1 reference to total in 1 file"),
        "{path}: {uses}"
    );

    let target = format!("{path}#total");
    let new = symbol.replace("marker", "other");
    let edited = call("edit", json!({"edits": [{"path": target, "new": new}]}));
    assert!(!edited.contains("syntax error"), "{edited}");
    assert_eq!(project.read(path), text.replace("marker", "other"));
    let (start, end) = new.rsplit_once(')').unwrap();
    let broken = call(
        "edit",
        json!({"edits": [{"path": target, "new": format!("{start}{end}")}]}),
    );
    assert!(broken.contains("syntax error"), "{broken}");
    fs::remove_file(project.path(path)).unwrap();
}

#[test]
fn every_language_is_read_searched_edited_and_checked_by_symbol() {
    let project = Project::new();
    let mut rpc = project.agent("a");
    for (path, text) in FILES {
        check(&project, &mut rpc, path, text);
        // A shell takes a CR for a part of the word before it.
        if !text.contains("echo") {
            check(&project, &mut rpc, path, &text.replace('\n', "\r\n"));
        }
    }
}

#[test]
fn a_class_of_a_stylesheet_is_looked_for_in_markup() {
    let project = Project::with_files(&[
        ("site.css", ".card, .panel { color: red }\n"),
        (
            "index.html",
            "<p class=\"wide card\">\n<p class=\"card-title\">\n",
        ),
        ("app.jsx", "const a = <p className={styles.card} />\n"),
    ]);
    let reply = project
        .rpc()
        .tool("code", json!({"op": "refs", "target": "site.css#.card"}))
        .ok();
    assert!(
        reply.contains("wide card") && reply.contains("styles.card"),
        "{reply}"
    );
    assert!(!reply.contains("card-title"), "{reply}");
}

#[test]
fn references_follow_each_languages_way_to_write_a_use() {
    #[rustfmt::skip]
    let cases = [
        ("a.rb#price=", "def price=(v); end\na.price = 1 # used\na.price += 1 # used\na.price == 1 # other\nprice = 1 # other\n"),
        ("a.sql#users", "CREATE TABLE users (id int);\nSELECT * FROM USERS; -- used\n"),
        ("a.ex#badge", "def badge(a), do: a\ndef b(a) do\n~H\"\"\"\n<.badge used />\n{badge(used)}\nother badge\n\"\"\"\nend\n"),
        ("a.tf#aws_vpc.main", "resource \"aws_vpc\" \"main\" {}\nx = aws_vpc.main.id # used\ny = aws_subnet.main.id # other\n"),
    ];
    let project = Project::new();
    let mut agent = project.agent("a");
    for (target, text) in cases {
        project.write(target.split('#').next().unwrap(), text);
        let reply = agent
            .tool("code", json!({"op": "refs", "target": target}))
            .ok();
        for line in text
            .lines()
            .skip(1)
            .filter(|it| it.contains("used") || it.contains("other"))
        {
            assert_eq!(reply.contains(line), line.contains("used"), "{reply}");
        }
    }
}

#[test]
fn elixirs_functions_of_one_name_differ_by_their_arity() {
    let (one, two) = (
        "  def h(x), do: h(x, 0)\n",
        "  def h(<<a, b>>, n \\\\ 0, m)\n  def h({a, b}, n, m), do: n\n",
    );
    let text = format!("defmodule A do\n{one}{two}end\n");
    let project = Project::with_files(&[("a.ex", &text)]);
    let error = project.cli(&["edit", "a.ex#h", "--delete"]).stderr;
    assert!(
        error.contains("(A.h/1)") && error.contains("(A.h/3)"),
        "{error}"
    );
    assert_ne!(project.cli(&["read", "a.ex#h/4"]).code, Some(0));
    for (target, gone) in [("a.ex#h/1", one), ("a.ex#h/2", two)] {
        project.cli(&["edit", target, "--delete"]).ok();
        assert_eq!(project.read("a.ex"), text.replace(gone, ""));
        project.cli(&["edit", "--undo"]).ok();
    }
    project.cli(&["edit", "a.ex#h", "--rename", "go"]).ok();
    assert_eq!(project.read("a.ex"), text.replace("h(", "go("));
}

#[test]
fn an_edit_by_symbol_leaves_the_code_around_it_its_meaning() {
    #[rustfmt::skip]
    let cases = [
        ("a.ex#a", "@doc false\nattr :x, :any\ndef a, do: 1\ndef b, do: 2\n", "", "def b, do: 2\n"),
        ("a.rb#a", "# Sums.\nsig { void }\ndef a; end\ndef b; end\n", "", "# Sums.\ndef b; end\n"),
        ("a.rb#e", "attr_reader :d,\n  :e\nhas_many :x\n", "", "attr_reader :d\nhas_many :x\n"),
        ("a.py#b", "class A:\n    a = 1,\n    b = 2\n", "", "class A:\n    a = 1,\n"),
        ("a.html#n", "<p>Hello, <b id=\"n\">x</b> and more</p>\n", "", "<p>Hello,  and more</p>\n"),
        ("a.lua#f", "function f() end --x\nlocal b = 1\n", "", " --x\nlocal b = 1\n"),
        ("a.swift#b", "enum E { case a, b(Int, Int), c }\n", "", "enum E { case a, c }\n"),
        ("a.swift#y", "var x = 1, y: Int = 2\n", "y = 3", "var x = 1, y = 3\n"),
        ("a.sql#i", "CREATE TABLE i (x int)\nUPDATE a SET x = 2\n", "", "UPDATE a SET x = 2\n"),
        ("a.sql#a", "CREATE TABLE z (\n    a int\n  , b int\n);\n", "", "CREATE TABLE z (\n    b int\n);\n"),
        ("a.tf#b", "locals {\n  b = 1\n}\n", "b = <<E\n#!/bin/sh\nE", "locals {\n  b = <<E\n#!/bin/sh\nE\n}\n"),
        ("a.scala#f", "object A {\n  val f = 1\n}\n", "val f = s\"\"\"\nhi\n\"\"\"", "object A {\n  val f = s\"\"\"\nhi\n\"\"\"\n}\n"),
        ("a.html#p", "<div>\n  <b id=\"p\"></b>\n</div>\n", "<pre id=\"p\">\nb\n</pre>", "<div>\n  <pre id=\"p\">\nb\n</pre>\n</div>\n"),
        ("a.sh#l", "alias l=ls k=kk\n", "l=dir", "alias l=dir k=kk\n"),
        ("a.sh#a", "{\n  a() { :; }\n}\n", "a() {\n  cat <<E\n  x\nE\n}", "{\n  a() {\n    cat <<E\n  x\nE\n  }\n}\n"),
    ];
    let project = Project::new();
    for (target, before, new, after) in cases {
        let path = target.split('#').next().unwrap();
        project.write(path, before);
        project.cli(&["edit", target, "--new", new]).ok();
        assert_eq!(project.read(path), after);
    }
}

#[test]
fn a_part_of_a_statement_is_not_deleted() {
    let project = Project::new();
    for (target, text) in [
        ("a.sh#H", "[ -z \"$H\" ] && H=1\necho next\n"),
        ("a.sh#H", "[ -z \"$H\" ] &&\n  H=1\necho next\n"),
        ("a.rb#X", "X, Y = 1, 2\n"),
        ("a.rb#B", "A = B = 1\n"),
        ("a.rb#p", "private attr_reader :p\n"),
        ("a.scala#c", "object A {\n  val (c, d) = (1, 2)\n}\n"),
        ("a.go#b", "package p\nvar a, b = 1, 2\n"),
    ] {
        project.write(target.split('#').next().unwrap(), text);
        let error = project.cli(&["edit", target, "--delete"]).stderr;
        assert!(error.contains("shares its statement"), "{text}: {error}");
    }
}

#[test]
fn only_the_daemon_holds_grammars() {
    let has_grammar = |path: &Path| {
        let node = regex::bytes::Regex::new("heredoc_beginning|template_substitution").unwrap();
        node.is_match(&fs::read(path).unwrap())
    };
    assert!(has_grammar(&program("mcp-cli-daemon")));
    assert!(!has_grammar(&program("mcp-cli-bridge")));
}
