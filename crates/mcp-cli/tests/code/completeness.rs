//! Answers about imports and references name what they could not read.

use testkit::{Project, json};

fn code(project: &Project, op: &str, target: &str) -> String {
    let arguments = json!({"op": op, "target": target});
    project.agent("a").tool("code", arguments).ok()
}

#[test]
fn rdeps_names_each_possible_importer() {
    let vite = "export default { resolve: { alias: { '@api': './src/client.ts' } } };\n";
    let notebook =
        "{\"cells\": [{\"source\": [\n\"from pkg import (\\n\",\n\"  util,\\n\",\n\")\"]}]}\n";
    // Each row has the file, its importer with that one's text, and any settings.
    let rows = [
        (
            "src/util.ts",
            "src/App.vue",
            "<script>\nimport { f } from './util'\n</script>\n",
            None,
        ),
        (
            "src/lib/index.ts",
            "src/lib/A.svelte",
            "<script>import { f } from '.'</script>\n",
            None,
        ),
        (
            "src/main.js",
            "index.html",
            "<script src=\"/src/main.js\"></script>\n",
            None,
        ),
        (
            "src/Button.vue",
            "src/App.vue",
            "<template><Button/></template>\n",
            None,
        ),
        (
            "src/_colours.scss",
            "src/A.vue",
            "<style>@use 'colours';</style>\n",
            None,
        ),
        (
            "lib/cart.rb",
            "main.rb",
            "require_relative 'lib/cart'\n",
            None,
        ),
        ("pkg/util.py", "n.ipynb", notebook, None),
        (
            "pkg/util.py",
            "bin/tool",
            "#!/usr/bin/env python3\nfrom pkg import util\n",
            None,
        ),
        ("org/Cart.java", "org/Shop.kt", "val cart = Cart()\n", None),
        ("src/page.h", "src/entry.S", "#include \"page.h\"\n", None),
        (
            "src/util.ts",
            "src/a.ts",
            "import { f } from '@/util';\n",
            None,
        ),
        (
            "src/lib/index.ts",
            "src/a.ts",
            "import { f } from '~/lib';\n",
            None,
        ),
        (
            "src/utils/format.ts",
            "src/a.ts",
            "import { f } from '@utils/format';\n",
            None,
        ),
        (
            "src/utils/format.js",
            "src/a.js",
            "const f = require('utils/format');\n",
            None,
        ),
        (
            "src/client.ts",
            "src/a.ts",
            "import { f } from '@api';\n",
            Some(("vite.config.js", vite)),
        ),
        (
            "ui/src/entry.ts",
            "a.ts",
            "import '@acme/ui';\n",
            Some((
                "ui/package.json",
                r#"{"name": "@acme/ui", "main": "dist/i.js"}"#,
            )),
        ),
        (
            "pages/home.js",
            "a.js",
            "import(`./pages/${name}.js`);\n",
            None,
        ),
        (
            "pages/home.js",
            "a.js",
            "import.meta.glob('./pages/*.js');\n",
            None,
        ),
        (
            "job.js",
            "a.js",
            "new Worker(new URL('./job.js', import.meta.url));\n",
            None,
        ),
        ("lib/util.py", "app/a.py", "import util\n", None),
        (
            "pkg/util.py",
            "a.py",
            "importlib.import_module('pkg.util')\n",
            None,
        ),
        (
            "pkg/__init__.py",
            "a.py",
            "import pkg.util\n",
            Some(("pkg/util.py", "")),
        ),
        ("lib/util.h", "src/a.c", "#include <util.h>\n", None),
        (
            "store/a.go",
            "main.go",
            "package main\nimport \"example.com/app/store\"\n",
            None,
        ),
        (
            "src/unix.rs",
            "src/lib.rs",
            "cfg_if! { if #[cfg(unix)] { mod unix; } }\n",
            None,
        ),
        (
            "data.txt",
            "src/lib.rs",
            "const A: &str = include_str!(\"../data.txt\");\n",
            None,
        ),
    ];
    let project = Project::new();
    for (file, importer, text, settings) in rows {
        let files = Vec::from_iter([(file, "\n"), (importer, text)].into_iter().chain(settings));
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        let reply = code(&project, "rdeps", file);
        assert!(
            reply.contains(importer) && !reply.contains("by no file"),
            "{text}{reply}"
        );
        let params = json!({"path": file, "reverse": true});
        let result = project.rpc().call("code.dependencies", params);
        assert!(
            result["edges"] != json!([]) || result["omitted"].is_array(),
            "{text}{result}"
        );
        for (path, _) in files {
            std::fs::remove_file(project.path(path)).unwrap();
        }
    }
}

#[test]
fn a_file_that_nothing_imports_is_still_said_to_be_so() {
    let project = Project::with_files(&[
        ("src/util.ts", ""),
        ("src/react.ts", ""),
        ("src/other/util.ts", ""),
        (
            "src/App.vue",
            "<script>\n// import './util'\nimport util from './other/util'\n</script>\n",
        ),
        (
            "src/a.ts",
            "import 'util';\nimport 'react';\n// require('./util')\nimport(`./other/${a}`);\n",
        ),
        ("package.json", r#"{"dependencies": {"react": "19"}}"#),
        ("README.md", "import util from './src/util'\n"),
        ("Makefile", "all: src/util.ts\n"),
        ("pkg/__init__.py", ""),
        ("pkg/json.py", ""),
        ("pkg/a.py", "import json\n"),
    ]);
    for file in ["src/util.ts", "src/react.ts", "pkg/json.py"] {
        let expected = format!("{file} is imported by no file of this project");
        assert_eq!(code(&project, "rdeps", file).trim_end(), expected);
    }
}

#[test]
fn deps_and_callees_name_what_they_could_not_follow() {
    let project = Project::with_files(&[
        (
            "src/a.ts",
            "import { format } from '@utils/format';\nexport function f() { return format(); }\n",
        ),
        ("src/utils/format.ts", "export function format() {}\n"),
        ("ui/b.ts", "import './B.coffee';\n"),
        ("ui/B.coffee", "import './b'\n"),
    ]);
    let reply = code(&project, "deps", "src/a.ts");
    assert!(
        reply.contains("unresolved: @utils/format") && !reply.contains("imports no file"),
        "{reply}"
    );
    let reply = code(&project, "deps", "ui");
    assert!(
        reply.contains("skipped 1 file in an unparsed language (ui/B.coffee)"),
        "{reply}"
    );
    let arguments = json!({"targets": ["src/a.ts#f"], "callees": true});
    let reply = project.agent("a").tool("read", arguments).ok();
    assert!(reply.contains("left out: #format"), "{reply}");
}

#[test]
fn references_by_name_page_on_into_files_that_are_not_parsed() {
    let project = Project::with_files(&[
        ("a.ts", "export function size() {}\nsize();\n"),
        (
            "A.hbs",
            "<p>{{ size() }}</p>\n<p style=\"font-size: 0\">\n<p>{{ size(2) }}</p>\n",
        ),
        ("notes.md", "size\n"),
    ]);
    let reply = code(&project, "refs", "a.ts#size");
    assert!(
        reply.contains("A.hbs\n1: <p>{{ size() }}</p>\n3: ") && reply.ends_with("; 2 unconfirmed"),
        "{reply}"
    );
    let mut agent = project.agent("a");
    for (skip, line) in ["size();", "size() }}", "size(2)"].into_iter().enumerate() {
        let paging = json!({"op": "refs", "target": "#size", "limit": 1, "skip": skip});
        let reply = agent.tool("code", paging).ok();
        let has_next = reply.ends_with(&format!("skip={} gets the next", skip + 1));
        assert!(reply.contains(line) && has_next == (skip < 2), "{reply}");
        let result = agent.call(
            "code.references",
            json!({"target": "#size", "limit": 1, "skip": skip}),
        );
        let field = if skip == 0 {
            "references"
        } else {
            "unconfirmed"
        };
        assert!(
            result[field][0]["text"].as_str().unwrap().contains(line),
            "{result}"
        );
    }
}

#[test]
fn a_large_folder_has_the_same_possible_importers() {
    let project = Project::with_files(&[
        ("a.py", "importlib.import_module('pkg.m7')\n"),
        ("b.pyx", "from pkg import m8\n"),
        ("c.pyx", "from other import thing\n"),
    ]);
    (0..300).for_each(|n| project.write(format!("pkg/m{n}.py"), ""));
    let reply = code(&project, "rdeps", "pkg");
    let is_named = ["a.py:1", "b.pyx:1", "c.pyx"].map(|it| reply.contains(it));
    assert_eq!(is_named, [true, true, false], "{reply}");
}
