//! `code def`

use testkit::{Project, json};

use crate::{LONG_WAITS, MAIN, SHAPES, assert_has, code, trusted};

#[test]
fn a_line_gives_each_of_its_names_and_a_column_gives_one() {
    let project = trusted(&[("shapes.py", SHAPES), ("main.py", MAIN)], LONG_WAITS);
    let mut agent = project.agent("a");
    let reply = code(&mut agent, "def", "main.py:7");
    assert_has(
        &reply,
        &["shapes.py:5-7 #Bag", "return 2", "[from pyright]"],
    );
    for target in ["main.py:7:18", "main.py:7:size"] {
        let only = "==> shapes.py:6-7 #Bag.size\n    def size(self) -> int:\n        return 2\n[from pyright]";
        assert_eq!(code(&mut agent, "def", target), only);
    }
    for (target, cause) in [
        ("main.py:2", "no name"),
        ("main.py:7:colour", "main.py:7:12 (Bag)"),
        ("main.py:99", "no line 99"),
    ] {
        assert_has(
            &agent
                .tool("code", json!({"op": "def", "target": target}))
                .err(),
            &[cause],
        );
    }
}

#[test]
fn a_dependency_outside_the_root_becomes_readable_unless_it_is_denied() {
    let main = "from dep import helper\nfrom closed import hidden\nhelper()\nhidden()\n";
    let project = trusted(
        &[("main.py", main)],
        &format!("deny = ['closed.py']\n{LONG_WAITS}"),
    );
    let packages = project.scratch.join("packages");
    for (name, text) in [
        ("dep", "def helper():\n    return 7\n"),
        ("closed", "def hidden():\n    return 8\n"),
        ("other", ""),
    ] {
        project.write(packages.join(format!("{name}.py")), text);
    }
    project.write(
        "pyrightconfig.json",
        json!({"extraPaths": [packages]}).to_string(),
    );
    let mut agent = project.client("claude-code", "");
    let mut call = |tool, arguments| agent.tool(tool, arguments);
    let read = |name: &str| json!({"targets": [packages.join(name)]});
    call("read", read("dep.py")).err();
    assert_has(
        &call("code", json!({"op": "def", "target": "main.py:3"})).ok(),
        &["return 7"],
    );
    assert_has(&call("read", read("dep.py")).ok(), &["return 7"]);
    call(
        "edit",
        json!({"path": packages.join("dep.py"), "old": "7", "new": "9"}),
    )
    .err();
    call("read", read("other.py")).err();

    assert!(
        !call("code", json!({"op": "def", "target": "main.py:4"}))
            .text
            .contains("return 8")
    );
    call("read", read("closed.py")).err();
}

#[test]
fn without_a_server_imports_decide_and_the_reply_says_so() {
    let project = Project::with_files(&[
        ("a.py", "def load():\n    return 'a'\n"),
        ("b.py", "def load():\n    return 'b'\n"),
        (
            "main.py",
            "from b import load as get\nimport a, dep\nget()\na.load()\ndep.load()\n",
        ),
        (".ignore", ".venv\n"),
        (
            ".venv/lib/python3.11/site-packages/dep/core.py",
            "def load():\n    return 'dep'\n",
        ),
    ]);
    let mut agent = project.agent("a");
    for (line, source) in [(3, "'b'"), (4, "'a'"), (5, "'dep'")] {
        let reply = code(&mut agent, "def", &format!("main.py:{line}"));
        assert_has(
            &reply,
            &[source, "matched by imports and name", "mcp-cli trust"],
        );
        assert_eq!(reply.matches("return").count(), 1, "{reply}");
    }
}

#[test]
fn without_a_server_aliases_and_default_exports_are_followed() {
    let function = |name: &str, value: &str| format!("function {name}() {{ return '{value}' }}\n");
    let (declared, named, listed, common, decoy) = (
        "export default ".to_owned() + &function("a", "declared"),
        function("b", "named") + "export default b;\n",
        function("c", "listed") + "export { c as outer };\n",
        function("d", "common") + "module.exports = d;\n",
        ["one", "two", "three", "four", "five"]
            .map(|it| function(it, "decoy"))
            .concat(),
    );
    let project = Project::with_files(&[
        ("a.js", &declared),
        ("b.js", &named),
        ("c.js", &listed),
        ("d.js", &common),
        ("e.js", "export default wrap(1);\n"),
        ("decoy.js", &decoy),
        (
            "index.js",
            "export { default as two } from './b';\nexport { outer as three } from './c';\n",
        ),
        (
            "main.js",
            "import one from './a';\nimport { two, three } from './index';\nimport five from './e';\n\
             const four = require('./d');\none();\ntwo();\nthree();\nfour();\nfive();\n",
        ),
        ("lib/core.py", "def _load():\n    return 'private'\n"),
        ("lib/__init__.py", "from .core import _load as load\n"),
        (
            "main.py",
            "import lib\nfrom lib import load\nload()\nlib.load()\n",
        ),
    ]);
    let mut agent = project.agent("a");
    for (target, expected) in [
        ("main.js:5", "'declared'"),
        ("main.js:6", "'named'"),
        ("main.js:7", "'listed'"),
        ("main.js:8", "'common'"),
        ("main.js:9", "e.js"),
        ("main.py:3", "'private'"),
        ("main.py:4:load", "'private'"),
    ] {
        let reply = code(&mut agent, "def", target);
        assert!(
            reply.contains(expected) && !reply.contains("decoy"),
            "{target}: {reply}"
        );
    }
}

#[test]
fn without_a_server_a_qualifier_or_its_absence_rules_out_other_symbols() {
    #[rustfmt::skip]
    let project = Project::with_files(&[
        ("pkg/__init__.py", "from .core import load as fetch\n"),
        ("pkg/core.py", "def load(): 'right'\n"),
        ("pkg/other.py", "def fetch(): 'wrong'\ndef open(): 'wrong'\n"),
        (".ignore", ".venv\n"),
        (".venv/lib/python3.11/site-packages/dep/__init__.py", "from .a import real as go\n"),
        (".venv/lib/python3.11/site-packages/dep/a.py", "def real(): 'right'\ndef go(): 'wrong'\n"),
        ("main.py", "import pkg\nfrom dep import go\npkg.fetch()\ngo()\nopen()\n"),
        ("a.rs", "pub struct Cart;\nimpl Cart { pub fn new() { right } }\n"),
        ("b.rs", "pub struct Basket;\nimpl Basket { pub fn new() { wrong } }\npub fn read() { wrong }\n"),
        ("main.rs", "mod a;\nmod b;\nuse a::Cart as Basket;\nfn f() { Basket::new(); std::fs::read(); }\n"),
        ("a.ex", "defmodule Shop.Cart do\n  def total(a), do: :right\nend\n"),
        ("b.ex", "defmodule Basket do\n  def total(a), do: :wrong\n  def map(a), do: :wrong\nend\n"),
        ("main.ex", "alias Shop.Cart, as: Basket\nBasket.total(1)\nEnum.map(1)\n"),
        ("a.cs", "namespace Shop;\nclass Cart { static void Make() { right(); } }\n"),
        ("b.cs", "namespace Admin;\nclass Basket { static void Make() { wrong(); } }\n"),
        ("main.cs", "using Basket = Shop.Cart;\nclass M { void F() { Basket.Make(); } }\n"),
        ("a.rb", "module Admin\n  class Cart\n    def self.build = :right\n  end\nend\n"),
        ("b.rb", "module Shop\n  class Cart\n    def self.build = :wrong\n  end\nend\n"),
        ("star.py", "from pkg.own import *\nfilter(1)\n"),
        ("pkg/own.py", "def filter(a): 'right'\n"),
        ("t.rs", "trait D { fn decode() { right } }\nfn f<T: D>() { T::decode() }\n"),
        ("main.rb", "Admin::Cart.build\n"),
    ]);
    let mut agent = project.agent("a");
    for (target, is_found) in [
        ("main.py:3:fetch", true),
        ("main.py:4:go", true),
        ("main.py:5:open", false),
        ("main.rs:4:new", true),
        ("main.rs:4:read", false),
        ("main.ex:2:total", true),
        ("main.ex:3:map", false),
        ("main.cs:2:Make", true),
        ("main.rb:1:build", true),
        ("star.py:2:filter", true),
        ("t.rs:2:decode", true),
    ] {
        let reply = agent
            .tool("code", json!({"op": "def", "target": target}))
            .text;
        assert!(
            reply.replace("pyright", "").contains("right") == is_found && !reply.contains("wrong"),
            "{target}: {reply}"
        );
    }
}

#[test]
fn without_a_server_a_field_leads_to_its_declaration() {
    let project = Project::new();
    let mut agent = project.agent("a");
    #[rustfmt::skip]
    let cases = [
        ("a.py", "class A:\n  def __init__(self):\n    self.size = 1\n  def f(self):\n    self.size = 2\n", 3),
        ("a.py", "class A:\n  size: int\n", 2),
        ("a.ts", "type T = {\n  size?: number }\n", 2),
        ("a.ts", "class A {\n  f(size: 1) {}\n  constructor(private size: 1) {}\n}\n", 3),
        ("a.go", "package p\ntype A struct {\n  size int\n}\nvar b = ", 3),
        ("a.rs", "struct A {\n  pub size: u8,\n}\nconst B: u8 = ", 2),
        ("a.rb", "class A\n  def size=(v); end\nend\n", 2),
    ];
    for (path, text, line) in cases {
        let text = format!("{text}c.size");
        project.write(path, &text);
        let reply = code(
            &mut agent,
            "def",
            &format!("{path}:{}:size", text.lines().count()),
        );
        assert!(
            reply.starts_with(&format!("==> {path}:{line}")) && reply.matches("==>").count() == 1,
            "{reply}"
        );
    }
}

#[test]
fn a_method_is_not_repeated_after_its_class() {
    let project = trusted(
        &[("shapes.py", crate::SHAPES), ("main.py", crate::MAIN)],
        LONG_WAITS,
    );
    let reply = code(&mut project.agent("a"), "def", "main.py:4");
    assert_eq!(reply.matches("return 1").count(), 1, "{reply}");
}
