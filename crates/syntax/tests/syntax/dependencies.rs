//! How each language's imports are resolved to files.

use mcp_cli_syntax::Direction::{self, Forward, Reverse};

use crate::fixture::Fixture;

pub fn graph(fixture: &Fixture, path: &str, direction: Direction, depth: usize) -> String {
    let found = fixture
        .project()
        .dependencies(&path.into(), direction, depth)
        .unwrap();
    let edges = found
        .edges
        .iter()
        .map(|edge| format!("{} > {}", edge.from, edge.to));
    let external = found.external.iter().map(|name| format!("external {name}"));
    let unresolved = found
        .unresolved
        .iter()
        .map(|it| format!("unresolved {}", it.import));
    let cycles = found.cycles.iter().map(|cycle| format!("cycle {cycle:?}"));
    edges
        .chain(external)
        .chain(unresolved)
        .chain(cycles)
        .map(|line| format!("\n{line}"))
        .collect()
}

/// Checks what `path` imports, and that each of those files finds `path` in reverse.
#[track_caller]
pub fn check(fixture: &Fixture, path: &str, expected: &str) {
    assert_eq!(
        graph(fixture, path, Forward, 1).replace(&format!("{path} > "), ""),
        expected
    );
    for file in expected
        .lines()
        .filter(|line| !line.is_empty() && !line.contains(' '))
    {
        assert!(
            graph(fixture, file, Reverse, 1).contains(&format!("\n{path} > {file}")),
            "{file}"
        );
    }
}

#[test]
fn rust_follows_mod_use_and_reexports_across_a_workspace() {
    let fixture = Fixture::new(
        r#"
== Cargo.toml
[workspace.dependencies]
base = { package = "my-base", path = "base" }
== base/Cargo.toml
[package]
name = "my-base"
== base/src/lib.rs
mod error;
pub mod text;
pub use error::Error;
== base/src/error.rs
== base/src/text.rs
== base/tests/t.rs
use my_base::text;
== app/Cargo.toml
[package]
name = "app"
[dependencies]
base.workspace = true
serde-json = "1"
== app/src/main.rs
mod net;
#[path = "odd/place.rs"]
mod moved;
mod inline { mod deep; }
mod missing;
== app/src/odd/place.rs
== app/src/inline/deep.rs
== app/src/net.rs
mod http;
mod tcp;
== app/src/net/tcp/mod.rs
== app/src/net/http.rs
use std::{fmt, io::Read};
use base::Error;
use super::tcp::{self, Stream as S};
use serde_json::Value;
use nowhere::Thing;
use Kind::*;
fn f() { base::text::decode(); crate::moved::g(); fmt::format(); u8::MAX; }
mod tests { use super::*; }"#,
    );
    check(
        &fixture,
        "app/src/main.rs",
        "
app/src/inline/deep.rs
app/src/net.rs
app/src/odd/place.rs
unresolved missing",
    );
    check(
        &fixture,
        "app/src/net/http.rs",
        "
app/src/net/tcp/mod.rs
app/src/odd/place.rs
base/src/error.rs
base/src/lib.rs
base/src/text.rs
external serde_json
external std
unresolved nowhere::Thing",
    );
    check(&fixture, "base/tests/t.rs", "\nbase/src/text.rs");
}

#[test]
fn python_follows_packages_and_relative_imports() {
    let fixture = Fixture::new(
        "
== src/app/__init__.py
== src/app/json.py
== src/app/util.py
== src/app/db/__init__.py
== src/app/db/models.py
== src/app/db/query.py
import json, os.path as p
from . import models, NAME
from ..util import (a, b)
import app.gone
def f():
    from .lost import *
== src/space/part.py
== tests/test_a.py
from app.db import query
import space.part",
    );
    check(
        &fixture,
        "src/app/db/query.py",
        "
src/app/db/__init__.py
src/app/db/models.py
src/app/util.py
external json
external os
unresolved app.gone
unresolved .lost",
    );
    check(
        &fixture,
        "tests/test_a.py",
        "\nsrc/app/db/query.py\nsrc/space/part.py",
    );
}

#[test]
fn typescript_follows_tsconfig_paths_and_workspace_packages() {
    let fixture = Fixture::new(
        r#"
== base.json
{ // A comment.
  "compilerOptions": { "baseUrl": "web", "paths": { "@/*": ["src/*"], }, } }
== web/tsconfig.json
{ "extends": "../base" }
== ui/package.json
{ "name": "@acme/ui", "exports": { ".": { "import": "./dist/i.js", "default": "./src/i.ts" } } }
== ui/src/i.ts
== web/src/lib/index.tsx
== web/src/emitted.ts
== web/src/lazy.js
== web/src/style.css
== web/src/main.ts
import a from "@/lib";
import type { B } from './emitted.js';
import "./style.css";
export * from "@acme/ui";
import React from "react/jsx-runtime";
import gone from "@/gone";
const lazy = () => import("./lazy"), fs = require("node:fs"), any = require(name);"#,
    );
    check(
        &fixture,
        "web/src/main.ts",
        "
ui/src/i.ts
web/src/emitted.ts
web/src/lazy.js
web/src/lib/index.tsx
web/src/style.css
external node:fs
external react
unresolved @/gone
unresolved name",
    );
}

#[test]
fn scripts_follow_relative_paths_to_sources_and_folders() {
    let fixture = Fixture::new(
        r#"
== package.json
{ "name": "half-written",
== lib.js
== lib/index.js
== lib/main.ts
== pkg/package.json
{ "main": "./entry" }
== pkg/entry.cjs
== esm.mts
== data.json
== icon.svg
== a.js
import "./lib/";
import "./pkg";
import "./esm.mjs";
import "./data";
import "./icon.svg?raw";
import "../outside";"#,
    );
    check(
        &fixture,
        "a.js",
        "\ndata.json\nesm.mts\nicon.svg\nlib/index.js\npkg/entry.cjs\nunresolved ../outside",
    );
}

#[test]
fn workspace_packages_resolve_without_being_installed_or_built() {
    let fixture = Fixture::new(
        r##"
== old/package.json
{ "name": "old", "types": "dist/main.d.ts", "main": "lib/main.js" }
== old/lib/main.ts
== old/lib/deep.js
== ui/package.json
{ "name": "@acme/ui", "exports": {
    ".": { "types": "./dist/i.d.ts", "import": "./dist/i.js", "@acme/source": "./src/i.ts" },
    "./icons/*": ["./dist/icons/*.js", "./src/icons/*.tsx"] } }
== ui/src/i.ts
== ui/src/icons/star.tsx
== a/package.json
{ "name": "twin" }
== a/index.js
== b/package.json
{ "name": "twin" }
== b/index.js
== web/package.json
{ "imports": { "#db/*": { "node": "./build/db/*.js", "default": "./src/db/*.js" } } }
== web/src/db/users.ts
== web/src/main.ts
import "old";
import "old/lib/deep";
import "@acme/ui";
import "@acme/ui/icons/star";
import "#db/users";
import "#gone";
import "twin";
import "~/bundled";"##,
    );
    check(
        &fixture,
        "web/src/main.ts",
        "
old/lib/deep.js
old/lib/main.ts
ui/src/i.ts
ui/src/icons/star.tsx
web/src/db/users.ts
unresolved #gone
unresolved twin
unresolved ~/bundled",
    );
}

#[test]
fn aliases_come_through_references_and_from_jsconfig() {
    let fixture = Fixture::new(
        r#"
== app/tsconfig.json
{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }
== app/tsconfig.app.json
{ "compilerOptions": { "paths": { "lib/*": ["./gone/*", "./src/lib/*"], "*": ["./types/*"] } } }
== app/src/lib/a.ts
== app/types/shim.d.ts
== app/src/main.ts
import "lib/a";
import "lib/gone";
import "shim";
import "react";
== site/jsconfig.json
{ "compilerOptions": { "baseUrl": "src" } }
== site/src/util.js
== site/src/pages/home.js
import "util";"#,
    );
    check(
        &fixture,
        "app/src/main.ts",
        "\napp/src/lib/a.ts\napp/types/shim.d.ts\nexternal react\nunresolved lib/gone",
    );
    check(&fixture, "site/src/pages/home.js", "\nsite/src/util.js");
}

#[test]
fn a_tsconfig_works_although_what_it_extends_is_missing_or_circular() {
    let fixture =
        Fixture::new("\n== src/a.ts\n== src/b.ts\n== main.ts\nimport '@/a'; import './src/b';");
    for extended in [
        "@tsconfig/node22/tsconfig.json",
        "./.generated/tsconfig.json",
        "./tsconfig.json",
    ] {
        let options = r#""compilerOptions": { "paths": { "@/*": ["./src/*"] } }"#;
        fixture.write(
            "tsconfig.json",
            &format!(r#"{{ "extends": "{extended}", {options} }}"#),
        );
        check(&fixture, "main.ts", "\nsrc/a.ts\nsrc/b.ts");
    }
}

#[test]
fn a_changed_tsconfig_is_read_again_and_a_denied_one_is_not_read() {
    let mut fixture = Fixture::new("\n== old/a.ts\n== new/a.ts\n== main.ts\nimport 'a';");
    fixture.write("tsconfig.json", r#"{ "extends": "./base.json" }"#);
    for folder in ["old", "new"] {
        let config = format!(r#"{{ "compilerOptions": {{ "baseUrl": "{folder}" }} }}"#);
        fixture.write("base.json", &config);
        check(&fixture, "main.ts", &format!("\n{folder}/a.ts"));
    }
    fixture.deny("base.json");
    check(&fixture, "main.ts", "\nunresolved a");
}

#[test]
fn go_follows_go_mod() {
    let fixture = Fixture::new(
        r#"
== app/go.mod
module example.com/app
replace (
    example.com/lib v1.0.0 => ../shared
)
== shared/go.mod
module example.com/lib
== shared/lib.go
== app/store/a.go
== app/store/b.go
== app/store/a_test.go
== app/store/inner/c.go
== app/main.go
package main
import (
    "fmt"
    s "example.com/app/store"
    "example.com/app/gone"
    "example.com/application"
    "example.com/lib"
)"#,
    );
    check(
        &fixture,
        "app/main.go",
        "
app/store/a.go
app/store/b.go
shared/lib.go
external example.com/application
external fmt
unresolved example.com/app/gone",
    );
}

#[test]
fn java_follows_imports_and_its_own_package() {
    let fixture = Fixture::new(
        "
== main/org/app/Sibling.java
== main/org/util/Text.java
== main/org/model/Used.java
== main/org/model/Unused.java
== test/org/app/AppTest.java
package org.app;
import java.util.List;
import static org.util.Text.trim;
import org.util.Gone;
import org.model.*;
class AppTest { Sibling a; String b = Used.NAME; }",
    );
    check(
        &fixture,
        "test/org/app/AppTest.java",
        "
main/org/app/Sibling.java
main/org/model/Used.java
main/org/util/Text.java
external java.util
unresolved org.util.Gone",
    );
}

#[test]
fn c_follows_include_folders_and_does_not_guess() {
    let fixture = Fixture::new(
        r#"
== include/lib/api.h
== arch/arm/include/asm/page.h
== arch/x86/include/asm/page.h
== compat/stdio.h
== src/local.h
== src/main.c
#include "local.h"
#  include <lib/api.h>
#include <stdio.h>
#include <asm/page.h>
#include CONFIG
// #include "commented.h""#,
    );
    check(
        &fixture,
        "src/main.c",
        "
include/lib/api.h
src/local.h
external stdio.h
unresolved asm/page.h
unresolved CONFIG",
    );
    let page = "arch/x86/include/asm/page.h";
    assert_eq!(graph(&fixture, page, Reverse, 1), "\nunresolved asm/page.h");

    let commands =
        r#"[{"directory": "src", "file": "main.c", "command": "cc -I ../arch/x86/include"}]"#;
    fixture.write("compile_commands.json", commands);
    assert_eq!(
        graph(&fixture, page, Reverse, 1),
        format!("\nsrc/main.c > {page}")
    );
}

#[test]
fn depth_widens_the_graph_and_cycles_are_shown() {
    let fixture = Fixture::new(
        "\n== a.py\nimport b\n== b.py\nimport c\n== c.py\nimport a\n== d.py\nimport a",
    );
    assert_eq!(
        graph(&fixture, "a.py", Forward, 2),
        "\na.py > b.py\nb.py > c.py"
    );
    assert_eq!(
        graph(&fixture, "b.py", Reverse, 2),
        "\na.py > b.py\nc.py > a.py\nd.py > a.py"
    );
    assert!(graph(&fixture, "d.py", Forward, usize::MAX).ends_with("\ncycle [a.py, b.py, c.py]"));
    assert_eq!(
        graph(&fixture, "", Forward, 1).lines().count(),
        6,
        "a folder is all its files"
    );
}

#[test]
fn a_remembered_hash_hides_neither_a_rewrite_nor_a_denial() {
    let mut fixture = Fixture::new("\n== a.py\n== b.py");
    for module in ["a", "b", "a"] {
        fixture.write("main.py", &format!("import {module}"));
        let expected = format!("\nmain.py > {module}.py");
        assert_eq!(graph(&fixture, "main.py", Forward, 1), expected);
        fixture.wait_for_hash("main.py");
        assert_eq!(graph(&fixture, "main.py", Forward, 1), expected);
    }
    fixture.deny("main.py");
    let denied = fixture
        .project()
        .dependencies(&"main.py".into(), Forward, 1);
    assert!(denied.is_err());
}
