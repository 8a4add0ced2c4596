//! Reading, searching and editing JSON, YAML and TOML by key.

use testkit::{Project, Rpc, Value, json};

const PACKAGE: &str = r#"{
  "name": "shop",
  "scripts": {
    // Checks types too.
    "build": "tsc", // slow
    "test:unit": "vitest run"
  },
  "dependencies": { "@types/node": "20", "lodash.merge": "4" }
}
"#;

const WORKFLOW: &str = "\
jobs:
  test: &base # shared
    steps:
    - uses: checkout
      with: {depth: 1, lfs: true}
    - run: |
        make
        # not a comment
  lint: *base
";

const PYPROJECT: &str = "\
[tool.ruff]
line-length = 100 # wide
format.quote = 'single'

[[tool.mypy.overrides]]
module = \"a\"

[[tool.mypy.overrides]]
module = \"b\"

[tool.ruff.lint]
select = [\"E\", \"F\"]
";

fn read(agent: &mut Rpc, target: &str) -> String {
    agent.tool("read", json!({"targets": [target]})).ok()
}

/// Returns the text of the file `name` after one call, or the error.
fn edited(name: &str, text: &str, edits: Value) -> Result<String, String> {
    let project = Project::with_files(&[(name, text)]);
    let result = project.rpc().try_call("fs.edit", json!({"edits": edits}));
    assert!(result.is_ok() || project.read(name) == text);
    result.map(|_| project.read(name)).map_err(|it| it.message)
}

#[test]
fn every_label_of_a_hit_reads_the_text_that_matched() {
    let minified = r#"{"a":{"b.c":[1,{"d":"needle"}],"e":"other"},"f":2}"#;
    let documents = "kind: A\n---\nkind: B\nspec:\n  \"a #b\": needle\n";
    let lock = "# @generated\n[[package]]\nname = \"a\"\n\n[[package]]\nname = \"needle\"\n";
    let project = Project::with_files(&[
        ("m.json", minified),
        ("k.yaml", documents),
        ("Cargo.lock", lock),
    ]);
    let mut agent = project.agent("a");
    for (file, label) in [
        ("m.json", r#"#a."b.c"[1].d"#),
        ("k.yaml", r#"#[1].spec."a #b""#),
        ("Cargo.lock", "#package[1].name"),
    ] {
        let hits = agent
            .tool("grep", json!({"pattern": "needle", "path": file}))
            .ok();
        assert_eq!(hits.lines().nth(1), Some(label), "{hits}");
        let text = read(&mut agent, &format!("{file}{label}"));
        assert!(
            text.contains("needle") && text.lines().count() == 2 && !text.contains("other"),
            "{text}"
        );
    }
    let hits = agent
        .tool("grep", json!({"pattern": "other", "path": "m.json#f"}))
        .ok();
    assert!(hits.starts_with("no hits"), "{hits}");
    assert!(read(&mut agent, "m.json#a.b.c.1.d").contains("needle"));
    assert_eq!(read(&mut agent, "k.yaml#kind").matches("kind:").count(), 2);
}

#[test]
fn keys_are_found_only_by_their_whole_path_and_through_their_file() {
    let project = Project::with_files(&[
        ("package.json", PACKAGE),
        ("a.py", "def build():\n    pass\n"),
    ]);
    let mut agent = project.agent("a");
    assert!(!read(&mut agent, "#build").contains("package.json"));
    assert!(!read(&mut agent, ".").contains("scripts"));
    let error = agent
        .tool("read", json!({"targets": ["package.json#build"]}))
        .err();
    assert!(error.contains("Nearest: #scripts.build"), "{error}");
    assert!(read(&mut agent, "package.json#scripts.test:unit").contains("vitest"));
    assert!(
        read(&mut agent, "package.json#dependencies.@types/node")
            .ends_with("\"@types/node\": \"20\"\n")
    );
}

#[test]
fn json_keeps_its_comments_and_gets_its_commas_right() {
    let edit = |edits| edited("p.json", PACKAGE, edits).unwrap();
    for new in [
        "\"build\": \"vite\"",
        "    \"build\": \"vite\", // slow\n",
        "\"vite\"",
    ] {
        let found = edit(json!([{"path": "p.json#scripts.build", "new": new}]));
        assert_eq!(found, PACKAGE.replace("\"tsc\"", "\"vite\""));
    }
    assert_eq!(
        edit(json!([{"path": "p.json#scripts.test:unit", "delete": true}])),
        PACKAGE.replace(", // slow\n    \"test:unit\": \"vitest run\"", " // slow")
    );
    assert_eq!(
        edit(
            json!([{"path": "p.json#scripts.build", "insert": "before", "new": "\"a\": [\n  1\n]"}])
        ),
        PACKAGE.replace(
            "    // Checks",
            "    \"a\": [\n      1\n    ],\n    // Checks"
        )
    );
    assert_eq!(
        edit(
            json!([{"path": "p.json#dependencies.lodash.merge", "old": "4", "new": "5"},
            {"path": "p.json#dependencies.@types/node", "insert": "after", "new": "\"b\": \"4\","}])
        ),
        PACKAGE.replace(
            "\"lodash.merge\": \"4\"",
            "\"b\": \"4\", \"lodash.merge\": \"5\""
        )
    );
}

#[test]
fn yaml_is_indented_for_its_place_and_keeps_its_line_ends() {
    for end in ["\n", "\r\n"] {
        let check = |edit: Value, old: &str, new: &str| {
            let found = edited("w.yml", &WORKFLOW.replace('\n', end), json!([edit]));
            assert_eq!(found, Ok(WORKFLOW.replace(old, new).replace('\n', end)));
        };
        let step = json!({"path": "w.yml#jobs.test.steps[1]", "insert": "after", "new": "name: x\nrun: y"});
        check(step, "  lint:", "    - name: x\n      run: y\n  lint:");
        check(
            json!({"path": "w.yml#jobs.test.steps[0].uses", "delete": true}),
            "uses: checkout\n      ",
            "",
        );
        check(
            json!({"path": "w.yml#jobs.test.steps[0].with.depth", "new": "0"}),
            "depth: 1",
            "depth: 0",
        );
        check(
            json!({"path": "w.yml#jobs.lint", "new": "lint:\n  steps: []"}),
            " *base",
            "\n    steps: []",
        );
    }
    let documents = "a: 1\n---\na: 2\n";
    let edit = |edit: Value| edited("d.yml", documents, json!([edit]));
    assert_eq!(
        edit(json!({"path": "d.yml#[0]", "insert": "after", "new": "b: 1"})).unwrap(),
        "a: 1\n---\nb: 1\n---\na: 2\n"
    );
    assert_eq!(
        edit(json!({"path": "d.yml#[1]", "delete": true})).unwrap(),
        "a: 1\n"
    );
    assert!(
        edit(json!({"path": "d.yml#a", "new": "a: 3"}))
            .unwrap_err()
            .contains("[1].a")
    );
}

#[test]
fn a_toml_table_is_one_value_wherever_its_parts_lie() {
    let project = Project::with_files(&[("p.toml", PYPROJECT)]);
    let mut agent = project.agent("a");
    let shown = read(&mut agent, "p.toml#tool.ruff");
    assert!(
        shown.contains("select") && !shown.contains("mypy"),
        "{shown}"
    );
    let new = String::from_iter(
        shown
            .split_inclusive('\n')
            .filter(|it| !it.starts_with("==>")),
    );
    let new = new.replace("100", "80").replace("\"F\"", "\"I\"");
    agent
        .tool("edit", json!({"path": "p.toml#tool.ruff", "new": new}))
        .ok();
    assert_eq!(
        project.read("p.toml"),
        PYPROJECT.replace("100", "80").replace("\"F\"", "\"I\"")
    );

    let edit = |edit: Value| edited("p.toml", PYPROJECT, json!([edit])).unwrap();
    let overrides =
        "[[tool.mypy.overrides]]\nmodule = \"a\"\n\n[[tool.mypy.overrides]]\nmodule = \"b\"\n";
    assert_eq!(
        edit(json!({"path": "p.toml#tool.ruff", "delete": true})),
        overrides
    );
    assert_eq!(
        edit(json!({"path": "p.toml#tool.mypy.overrides[1]", "new": "module = \"c\""})),
        PYPROJECT.replace("\"b\"", "\"c\"")
    );
    assert_eq!(
        edit(json!({"path": "p.toml#tool.ruff.format.quote", "new": "'x'"})),
        PYPROJECT.replace("single", "x")
    );
}

#[test]
fn an_edit_that_would_reach_a_neighbour_is_refused() {
    for (name, text, edit, reason) in [
        (
            "p.toml",
            PYPROJECT,
            json!({"path": "p.toml#tool.ruff.line-length", "insert": "after", "new": "[x]\ny = 1"}),
            "would change #tool.ruff.format.quote",
        ),
        (
            "p.toml",
            PYPROJECT,
            json!({"path": "p.toml#tool.mypy", "insert": "after", "new": "y = 1"}),
            "must be a table",
        ),
        (
            "w.yml",
            WORKFLOW,
            json!({"path": "w.yml#jobs.test", "delete": true}),
            "break the file's syntax",
        ),
        (
            "p.json",
            PACKAGE,
            json!({"path": "p.json#name", "new": "store"}),
            "break the file's syntax",
        ),
        (
            "p.json",
            PACKAGE,
            json!({"path": "p.json#name", "insert": "after", "new": "\"scripts\": 1"}),
            "scripts already",
        ),
        (
            "d.json",
            "{\"a\": 1,\n\"a\": 2}",
            json!({"path": "d.json#a", "new": "3"}),
            "d.json:2-2",
        ),
        (
            "b.json",
            "{\"a\": [1 2], \"b\": 2}",
            json!({"path": "b.json#a", "new": "3"}),
            "syntax error",
        ),
    ] {
        let error = edited(name, text, json!([edit])).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn the_guard_knows_a_key_that_was_shown_without_its_line() {
    let project = Project::with_files(&[("m.json", r#"{"a":{"b":1},"c":2}"#)]);
    let mut agent = project.agent("a");
    read(&mut agent, "m.json#a");
    assert!(
        agent
            .tool("edit", json!({"path": "m.json#c", "new": "3"}))
            .err()
            .contains("not been shown")
    );
    agent
        .tool(
            "edit",
            json!({"path": "m.json#a.b", "insert": "after", "new": "\"d\":4"}),
        )
        .ok();
    read(&mut agent, "m.json#a");
    agent
        .tool("edit", json!({"path": "m.json#a.b", "new": "5"}))
        .ok();
    assert_eq!(project.read("m.json"), r#"{"a":{"b":5,"d":4},"c":2}"#);
}

#[test]
fn a_long_file_folds_to_its_outer_keys() {
    let package = |at| {
        (
            format!("p{at}"),
            json!({"version": "1.0.0", "integrity": "x".repeat(60)}),
        )
    };
    let lock =
        json!({"name": "shop", "packages": Value::from_iter((0..3000).map(package)), "last": true});
    let project = Project::with_files(&[
        ("lock.json", &format!("{lock:#}")),
        ("min.json", &lock.to_string()),
    ]);
    let mut agent = project.agent("a");
    let folded = read(&mut agent, "lock.json");
    assert!(
        folded.contains("\"last\"") && folded.len() < 300,
        "{folded}"
    );
    let packages = read(&mut agent, "lock.json#packages");
    assert!(
        packages.contains("\"p100\"") && !packages.contains("integrity"),
        "{packages}"
    );
    let listed = agent
        .tool("read", json!({"targets": ["min.json"], "fold": true}))
        .ok();
    assert!(listed.contains("\n#packages "), "{listed}");
}

#[test]
fn templates_and_masked_secrets_keep_their_keys() {
    let secret = "mk_7Qw2Zr9Lp4Xv8Nb3Tc6Yh1";
    let chart = "a:\n  {{- if .x }}\n  b: {{ .y }}-z\n  {{- end }}\nc: 1\n";
    let settings = format!("url: {secret}@host\nport: 1\n");
    let env = format!("API_TOKEN={secret}\n");
    let project = Project::with_files(&[("t.yaml", chart), ("s.yaml", &settings), (".env", &env)]);
    let mut agent = project.agent("a");
    assert!(read(&mut agent, "t.yaml#a.b").contains("{{ .y }}-z"));
    assert!(read(&mut agent, "s.yaml#url").contains("url: [masked:API_TOKEN]@host"));
    agent
        .tool(
            "edit",
            json!({"path": "s.yaml#url", "new": "url: [masked:API_TOKEN]@other"}),
        )
        .ok();
    assert_eq!(project.read("s.yaml"), settings.replace("host", "other"));
}

#[test]
fn adding_an_entry_and_deleting_it_gives_back_the_bytes() {
    for (path, text, beside, new, added) in [
        ("a.json", r#"["a","b", "c", "d"]"#, "[2]", "1", "[3]"),
        ("a.yaml", "a: 1\r\nb:\r\n  - 2", "b", "c: 3", "c"),
        ("a.toml", "a = 1", "a", "c = 3", "c"),
    ] {
        let project = Project::with_files(&[(path, text)]);
        let [beside, added] = [beside, added].map(|key| format!("{path}#{key}"));
        project
            .cli(&["edit", &beside, "--insert", "after", "--new", new])
            .ok();
        project.cli(&["edit", &added, "--delete"]).ok();
        assert_eq!(project.read(path), text);
    }
}

#[test]
fn a_value_alone_goes_under_the_key_that_was_named() {
    #[rustfmt::skip]
    let cases = [
        ("a.toml#d.serde", "[d]\nserde.workspace = true\n", "\"2\"", Ok("[d]\nserde = \"2\"\n")),
        ("a.toml#\"a/b\"", "\"a/b\".v=1\n\"a/b\".f=2\n", "{ v = 3 }", Ok("\"a/b\"={ v = 3 }\n")),
        ("a.toml#v.workspace", "v.workspace = true\n", "workspace = false", Ok("v.workspace = false\n")),
        ("a.json#s", "{\"s\": {\"a\": 1}}", "\"a\": 1, \"b\": 3", Err("its braces")),
        ("a.yaml#i", "i:\n  i: a\n  tag: 1\n", "i: b\ntag: 2", Ok("i:\n  i: b\n  tag: 2\n")),
        ("a.toml#p", "[p]\na = 1\nb = 2 # about b\n", "a = 3", Ok("[p]\na = 3\n")),
        ("a.yaml#a", "{{- if .x }}\na: 1\n  {{- else }}\nb: 2\n{{- end }}\n", "3", Ok("{{- if .x }}\na: 3\n  {{- else }}\nb: 2\n{{- end }}\n")),
        ("a.json#npm/", "{\"npm/\": 1}", "2", Ok("{\"npm/\": 2}")),
        ("a.yaml#a[0].b", "a:\n  - b: 1\n", "b:\n      c: 2", Ok("a:\n  - b:\n      c: 2\n")),
        ("a.toml#tool", "[tool.ruff]\na = 1\n", "b = 2", Err("under its `[header]`")),
        ("a.yaml#w.env", "w:\n  env:\n    A: 1\n", "B: 2", Err("under env or in its place")),
        ("a.yaml#env", "env:\n  A: 1\n", "  B: 2\n  C: 3", Ok("env:\n  B: 2\n  C: 3\n")),
        ("a.yaml#env", "env:\n  A: 1\n", "vars:\n  B: 2", Ok("vars:\n  B: 2\n")),
        ("a.yaml#run", "run: make\n", "echo \"status: ok\"", Err("needs its quotes")),
        ("a.yaml#a", "a: x\n", "#fff", Err("needs its quotes")),
        ("a.yaml#a.x", "a: {x: 1, y: 2}\n", "hello, world", Err("needs its quotes")),
        ("a.yaml#b", "a: 1\nb: 2", "b: |\n  x\n", Ok("a: 1\nb: |\n  x\n")),
        ("a.yaml#a", "a: x\n    # deep\nb: 2\n", "|\n  x", Err("comment below")),
        ("a.yaml#b", "a: 1\n# about b\nb: 2\n", "# about b\nb: 3", Ok("a: 1\n# about b\nb: 3\n")),
    ];
    for (path, text, new, expected) in cases {
        let name = path.split('#').next().unwrap();
        match (
            edited(name, text, json!([{"path": path, "new": new}])),
            expected,
        ) {
            (Err(message), Err(cause)) => assert!(message.contains(cause), "{message}"),
            (found, expected) => {
                assert_eq!(found.as_deref().ok(), expected.ok(), "{new}: {found:?}")
            }
        }
    }
}

#[test]
fn a_key_that_is_replaced_by_another_is_named() {
    let project = Project::with_files(&[("a.yaml", "a: 1\nb: 2\n")]);
    let mut agent = project.agent("a");
    read(&mut agent, "a.yaml");
    let edits =
        json!([{"path": "a.yaml#a", "new": "Note: 1"}, {"path": "a.yaml#b", "new": "{c: 3}"}]);
    let reply = agent.tool("edit", json!({"edits": edits})).ok();
    assert!(
        reply.contains("removed from a.yaml#a: its key") && !reply.contains("#b"),
        "{reply}"
    );
}

#[test]
fn a_templates_tags_go_with_the_key_that_they_fill() {
    let labels = "  labels:\n    app: x\n{{- include \"l\" . | nindent 4 }}\n";
    let ports = "  ports:\n    {{- range .Ports }}\n    - {{ . }}\n{{- end }}\n";
    let chart = format!(
        "meta:\n{labels}{ports}    {{{{- if .Extra }}}}\n  extra: 1\n  {{{{- end }}}}\nspec: 1\n"
    );
    let edit = |edit: Value| edited("h.yaml", &chart, json!([edit])).unwrap();
    for (key, gone) in [
        ("labels", labels),
        ("ports", ports),
        ("labels.app", "    app: x\n"),
    ] {
        let found = edit(json!({"path": format!("h.yaml#meta.{key}"), "delete": true}));
        assert_eq!(found, chart.replace(gone, ""));
    }
    assert_eq!(
        edit(json!({"path": "h.yaml#meta", "delete": true})),
        "spec: 1\n"
    );
    let found = edit(json!({"path": "h.yaml#meta.labels", "insert": "after", "new": "name: y"}));
    assert_eq!(found, chart.replace("  ports:", "  name: y\n  ports:"));
}
