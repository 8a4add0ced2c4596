//! The edit item `{path, rename}`.

use std::fs;

use testkit::{Project, Rpc, ToolText, json, skip_unless_installed};

use crate::{LONG_WAITS, MAIN, SHAPES, assert_has, edit, trusted};

pub fn rename(agent: &mut Rpc, path: &str, new: &str) -> ToolText {
    edit(agent, json!([{"path": path, "rename": new}]))
}

/// Renames `old` to `new` at `target`. In `files`, `@` marks each name that must change.
pub fn check(
    project: Project,
    files: &[(&str, &str)],
    target: &str,
    [old, new]: [&str; 2],
) -> String {
    for (path, text) in files {
        project.write(path, text.replace('@', old));
    }
    let mut agent = project.agent("a");
    let reply = rename(&mut agent, target, new).ok();
    for (path, text) in files {
        assert_eq!(project.read(path), text.replace('@', new), "{reply}");
    }
    agent.tool("edit", json!({"undo": true})).ok();
    for (path, text) in files {
        assert_eq!(project.read(path), text.replace('@', old));
    }
    reply
}

#[test]
fn a_cold_pyright_renames_a_method_with_its_overrides_and_lists_the_rest() {
    let files = [
        ("pyrightconfig.json", r#"{"include": ["lib"]}"#),
        (
            "lib/shapes.py",
            "class Box:\n    def @(self):\n        return 1\nclass Crate(Box):\n    def @(self):\n        return super().@()\n\
             class Bag:\n    def size(self):\n        return 2\n",
        ),
        (
            "main.py",
            "\u{feff}from lib.shapes import Bag, Box, Crate; x = 'é😀', Box().@()\r\nCrate().@(), Bag().size()\r\n\
             def f(thing):\r\n    return thing.size()\r\n# size\r\n",
        ),
        ("README.md", "Call `size`.\n"),
    ];
    let reply = check(
        trusted(&[], LONG_WAITS),
        &files,
        "lib/shapes.py#Box.size",
        ["size", "weight"],
    );
    assert_has(
        &reply,
        &[
            "renamed size to weight in 5 places (by pyright)",
            "may mean it:\nmain.py:4 return thing.size()\nnot changed in strings and comments:\nmain.py:5 # size",
            "other files:\nREADME.md:1",
        ],
    );
}

#[test]
fn a_secret_before_the_name_on_its_line_is_kept() {
    let secret = "q7Zx9Lm2Vb8Nw4Rt6Yp1Kd3Hf5Gj0SaUe";
    let user = format!("from a import @\nx = '{secret}', @()\n");
    let files = [("a.py", "def @():\n    pass\n"), ("b.py", &user)];
    for project in [trusted(&[], LONG_WAITS), Project::new()] {
        project.write(".env", format!("API_TOKEN={secret}\n"));
        let reply = check(project, &files, "a.py#API_TOKEN", ["API_TOKEN", "token"]);
        assert!(
            !reply.contains(secret) && !reply.contains("b.py:2 x"),
            "{reply}"
        );
    }
}

#[test]
fn a_name_that_would_hide_or_be_hidden_is_refused() {
    let library = "def total(items):\n    return len(items)\ndef other():\n    pass\n\
        class A:\n    def go(self): ...\nclass B(A):\n    def stop(self): ...\n";
    let files = [
        ("a.py", library),
        (
            "b.py",
            "from a import total\ndef f(count):\n    return total(count)\n",
        ),
    ];
    for (project, has_server) in [
        (trusted(&files, LONG_WAITS), true),
        (Project::with_files(&files), false),
    ] {
        let mut agent = project.agent("a");
        for (new, cause) in [
            ("other", "a.py:3"),
            ("len", "a.py:2"),
            ("count", "b.py:"),
            ("class", "is a keyword"),
            ("two words", "not an identifier"),
            ("1st", "not an identifier"),
            ("total", "its name already"),
        ] {
            let reply = rename(&mut agent, "a.py#total", new).err();
            assert_has(&reply, &[cause, "Nothing was written"]);
        }
        if has_server {
            assert_has(&rename(&mut agent, "a.py#A.go", "stop").err(), &["a.py:8"]);
        }
        assert_eq!(project.read("a.py"), library);
        // A name that is used only elsewhere is free.
        rename(&mut agent, "a.py#other", "count").ok();
    }
}

#[test]
fn parameters_and_fields_are_renamed_by_a_server_alone() {
    let text = "class A:\n    def __init__(self, n):\n        self.n = n\nA(n=1).n\n";
    let project = Project::with_files(&[("a.py", text)]);
    project.configure(LONG_WAITS);
    let mut agent = project.agent("a");
    assert_has(
        &rename(&mut agent, "a.py#A.n", "m").err(),
        &["mcp-cli trust"],
    );
    project.cli(&["trust", "--yes"]).ok();
    assert_has(&rename(&mut agent, "a.py:3", "m").err(), &["a.py:3:14 (n)"]);
    rename(&mut agent, "a.py#A.n", "field").ok();
    rename(&mut agent, "a.py:2:24", "value").ok();
    let renamed =
        "class A:\n    def __init__(self, value):\n        self.field = value\nA(value=1).field\n";
    assert_eq!(project.read("a.py"), renamed);
}

#[test]
fn a_python_parameter_is_renamed_in_the_methods_overrides() {
    let files = [
        (
            "base.py",
            "class Base:\n    size = 1\n    def grow(self, @):\n        return @\n\
             \x20   def other(self, size):\n        return size\nBase().grow(@=1)\n",
        ),
        (
            "main.py",
            "from base import Base\nclass Box(Base):\n    def grow(\n        self,  # (1)\n        @=None,\n    ):\n\
             \x20       @ = @ or 1\n        return super().grow(@=@)\n\
             class Bag:\n    def grow(self, size): ...\nBox().grow(@=2), Bag().grow(size=3)\n",
        ),
    ];
    check(
        trusted(&[], LONG_WAITS),
        &files,
        "base.py#Base.grow.size",
        ["size", "amount"],
    );
}

#[test]
fn a_python_parameter_is_renamed_in_each_overload() {
    let text = "from typing import overload\n@overload\ndef f(¤: int) -> int: ...\n@overload\n\
        def f(¤: str) -> str: ...\ndef f(¤):\n    return ¤\ndef g(size): ...\nf(¤=1), g(size=2)\n";
    let project = trusted(&[("a.py", &text.replace('¤', "size"))], LONG_WAITS);
    rename(&mut project.agent("a"), "a.py:6:size", "amount").ok();
    assert_eq!(project.read("a.py"), text.replace('¤', "amount"));
}

#[test]
fn a_name_that_an_importer_exports_is_refused() {
    if skip_unless_installed(&["typescript-language-server", "--version"]) {
        return;
    }
    let files = [
        ("tsconfig.json", "{}"),
        ("u.ts", "export function load() {}\n"),
        (
            "m.ts",
            "import { load } from './u'\nexport const config = load()\n",
        ),
    ];
    let project = trusted(&files, LONG_WAITS);
    let reply = rename(&mut project.agent("a"), "u.ts#load", "config").err();
    assert_has(&reply, &["would collide", "m.ts:2"]);
}

#[test]
fn a_module_or_a_dependencys_name_is_refused_with_the_reason() {
    let files = [
        ("a.py", "import b, json\njson.dumps(b)\n"),
        ("b.py", "x = 1\n"),
    ];
    let project = trusted(&files, LONG_WAITS);
    let mut agent = project.agent("a");
    for (target, reason) in [
        ("a.py:2:dumps", "in a dependency"),
        ("a.py:1:b", "move its file"),
    ] {
        assert_has(&rename(&mut agent, target, "c").err(), &[reason]);
    }
}

#[test]
fn typescript_renames_through_exports_and_keeps_shorthand_keys() {
    if skip_unless_installed(&["typescript-language-server", "--version"]) {
        return;
    }
    let files = [
        ("tsconfig.json", "{}"),
        ("a.ts", "export function @() { return 1; }\n"),
        ("index.ts", "export { @ } from './a';\n"),
        (
            "b.ts",
            "import { @ } from './index';\nexport const b = ['😀', @(), new Blob().size];\n",
        ),
    ];
    let reply = check(
        trusted(&[], LONG_WAITS),
        &files,
        "b.ts:2:size",
        ["size", "weight"],
    );
    assert_has(&reply, &["4 places", "no mention is left"]);

    let text = "export const size = 1;\nexport const all = { size };\nall.size;\n";
    let project = trusted(&[("tsconfig.json", "{}"), ("a.ts", text)], LONG_WAITS);
    rename(&mut project.agent("a"), "a.ts#size", "n").ok();
    assert_has(&project.read("a.ts"), &["{ size: n };\nall.size"]);
}

#[test]
fn a_rust_file_that_several_crates_include_is_renamed_in_all() {
    if skip_unless_installed(&["rust-analyzer", "--version"]) {
        return;
    }
    let test = "mod util;\nuse util::*;\n#[test]\nfn works() { @() }\n";
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"a\"\nedition = \"2021\"\n",
        ),
        ("src/lib.rs", "pub fn helper() {}\n"),
        ("tests/util/mod.rs", "pub fn @() {}\n"),
        ("tests/one.rs", test),
        ("tests/two.rs", test),
    ];
    let project = trusted(&files[..2], LONG_WAITS);
    check(
        project,
        &files,
        "tests/util/mod.rs#helper",
        ["helper", "fresh"],
    );
}

#[test]
fn a_rust_module_takes_its_files_along() {
    if skip_unless_installed(&["rust-analyzer", "--version"]) {
        return;
    }
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"a\"\nedition = \"2021\"\n",
        ),
        ("src/lib.rs", "mod old;\npub fn f() { old::inner::g() }\n"),
        ("src/old.rs", "pub mod inner;\npub fn h() {}\n"),
        ("src/old/inner.rs", "pub fn g() { crate::old::h() }\n"),
    ];
    let project = trusted(&files, LONG_WAITS);
    let mut agent = project.agent("a");
    rename(&mut agent, "src/lib.rs#old", "fresh").ok();
    assert_eq!(
        project.read("src/fresh/inner.rs"),
        "pub fn g() { crate::fresh::h() }\n"
    );
    assert_eq!(project.read("src/fresh.rs"), files[2].1);
    assert!(!project.path("src/old").exists() && !project.path("src/old.rs").exists());
    agent.tool("edit", json!({"undo": true})).ok();
    files
        .iter()
        .for_each(|(path, text)| assert_eq!(project.read(path), *text));

    edit(
        &mut agent,
        json!([{"path": "src/old/inner.rs", "to": "src/old/core.rs"}]),
    )
    .ok();
    assert_has(&project.read("src/lib.rs"), &["old::core::g()"]);
}

#[test]
fn without_a_server_only_a_name_with_one_definition_is_renamed() {
    let files = [
        ("a.py", "def @(x):\n    return x\n"),
        (
            "b.py",
            "import a, os\nfrom a import @\n@(1), a.@(2), os.path.join('a'), ' '.join([])\n\
             def f(join=None):\n    return join\nf(join=@)\n",
        ),
        ("c.py", "from shlex import join\njoin([])\n"),
    ];
    let reply = check(Project::new(), &files, "#join", ["join", "glue"]);
    assert_has(&reply, &["matched by name", "c.py:2 join([])"]);

    let project = Project::with_files(&[("shapes.py", SHAPES), ("main.py", MAIN)]);
    let reply = rename(&mut project.agent("a"), "shapes.py#Box.size", "weight").err();
    assert_has(
        &reply,
        &[
            "2 definitions",
            "shapes.py:2-3 #Box.size",
            "shapes.py:6-7 #Bag.size",
        ],
    );
}

#[test]
fn a_rename_stands_beside_other_items_and_fails_with_them() {
    let text = "def f(x):\n    return x\nprint(f(1))\nprint(f(2))\n";
    let rename = json!({"path": "a.py#f", "rename": "g"});
    let replace = |old, new| json!({"path": "a.py", "old": old, "new": new});
    let project = Project::new();
    let mut agent = project.agent("a");
    for edits in [
        json!([rename, replace("g(2)", "g(3)")]),
        json!([rename, replace("f(2)", "f(3)")]),
        json!([replace("print(f(2))", "print(f(3))"), rename]),
        json!([replace("f(2)", "g(3)"), rename]),
    ] {
        project.write("a.py", text);
        edit(&mut agent, edits).ok();
        assert_eq!(
            project.read("a.py"),
            "def g(x):\n    return x\nprint(g(1))\nprint(g(3))\n"
        );
    }
    project.write("a.py", text);
    edit(&mut agent, json!([rename, replace("absent", "")])).err();
    assert_eq!(project.read("a.py"), text);
    edit(&mut agent, json!([{"path": "a.py", "to": "b.py"}, rename])).ok();
    assert_eq!(project.read("b.py"), text.replace("f(", "g("));
}

/// Answers each rename with the edits in `answer.json`, after running `hook.sh`.
const TOY_SERVER: &str = r#"
import json, subprocess, sys
while line := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(line.split()[1])))
    if "id" not in message:
        continue
    result = None
    if message["method"] == "initialize":
        result = {"capabilities": {"renameProvider": True, "diagnosticProvider": {}}}
    if message["method"] == "textDocument/rename":
        subprocess.run(["sh", "hook.sh"], check=True)
        result = json.load(open("answer.json"))
    body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()
"#;

#[test]
fn a_servers_edits_obey_the_policy_and_never_meet_changed_text() {
    let server = "[lsp.servers.toy]\ncommand = ['python3', 'toy.py']\nextensions = ['toy']\nwrites_project = true\n";
    let files = [("toy.py", TOY_SERVER), ("a.toy", "old\n"), ("hook.sh", "")];
    let project = trusted(
        &files,
        &format!("deny = ['denied.toy']\n{LONG_WAITS}{server}"),
    );
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 3}});
    let answer = |other: &str| {
        let uri = |path: &str| format!("file://{}", project.path(path).display());
        let edits = json!([{"range": range, "newText": "new"}]);
        let changes = json!({"changes": {uri("a.toy"): edits, uri(other): edits}});
        project.write("answer.json", changes.to_string());
    };
    let mut agent = project.agent("a");
    for other in [
        "denied.toy",
        ".mcp.json",
        "../outside.toy",
        "node_modules/p/a.toy",
    ] {
        project.write(other, "old\n");
        answer(other);
        rename(&mut agent, "a.toy:1", "new").err();
        assert_eq!([project.read("a.toy"), project.read(other)], ["old\n"; 2]);
    }
    project.write("b.toy", "old\n");
    answer("b.toy");
    project.write("hook.sh", "sed -i 's/^/x/' b.toy\n");
    rename(&mut agent, "a.toy:1", "new").err();
    assert!(project.read("b.toy").ends_with("xold\n") && project.read("a.toy") == "old\n");

    fs::write(project.path("hook.sh"), "").unwrap();
    project.write("b.toy", "old\n");
    let result = agent.call(
        "fs.edit",
        json!({"edits": [{"path": "a.toy:1", "rename": "new"}]}),
    );
    assert_eq!(result["files"].as_array().unwrap().len(), 2);
    assert_eq!(project.read("b.toy"), "new\n");
}

#[test]
fn a_fallback_for_an_import_is_renamed_without_the_other_modules_name() {
    let text =
        "try:\n    from absent import dumps\nexcept ImportError:\n    def dumps(): ...\ndumps()\n";
    let project = trusted(&[("a.py", text)], LONG_WAITS);
    rename(&mut project.agent("a"), "a.py#dumps", "write").ok();
    let expected = text
        .replace("dumps", "write")
        .replace("import write", "import dumps as write");
    assert_eq!(project.read("a.py"), expected);
}

#[test]
fn code_that_is_not_compiled_is_renamed_where_it_names_the_members_type() {
    if skip_unless_installed(&["rust-analyzer", "--version"]) {
        return;
    }
    let text = "pub enum Event { @ }\npub enum Other { Start }\npub fn f() -> Event { Event::@ }\n\
        #[cfg(feature = \"off\")]\nfn g() { (Event::@, Other::Start); }\n";
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"a\"\nedition = \"2021\"\n",
        ),
        ("src/lib.rs", text),
        ("src/unused.rs", "use crate::Event;\nfn h() { Event::@; }\n"),
    ];
    let project = trusted(&files[..1], LONG_WAITS);
    check(project, &files, "src/lib.rs#Event.Start", ["Start", "Open"]);
}
