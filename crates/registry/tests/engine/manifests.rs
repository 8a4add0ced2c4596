use serde_json::{Value, json};

use crate::registry::install;
use crate::registry::manifest::{MAX_MANIFEST_BYTES, Manifest};
use crate::registry::views::{self, Style};
use crate::{Fixture, assert_has};

#[test]
fn a_load_error_is_reported_with_its_line() {
    let good = "files:\n  - {name: a, type: read_invoke, handler: date}\n";
    for (bad, line, cause) in [
        (
            "  - {name: b, type: read_invoke}",
            3,
            "needs a `handler` or a `pipe`",
        ),
        (
            "  - {name: b, type: read_invoke, handler: x, pipe: [a]}",
            3,
            "both",
        ),
        (
            "  - {name: b, type: readonly, handler: x}",
            3,
            "cannot have a `handler`",
        ),
        (
            "  - {name: b, type: read_invoke, pipe: []}",
            3,
            "empty `pipe`",
        ),
        (
            "  - {name: b, type: read_invoke, pipe: [a, z]}",
            3,
            "`z`, which is not declared",
        ),
        ("  - name: b\n    type: invoke", 4, "write_invoke"),
        ("  - name: b", 3, "type"),
        (
            "  - {name: b, type: read_invoke, handler: x, state_file: ../x}",
            3,
            "without `..`",
        ),
        (
            "  - {name: b, type: read_invoke, handler: x, timeout: -1}",
            3,
            "`timeout` must be",
        ),
        ("env:\n  - name: A=B", 4, "cannot name a variable"),
        ("description: a: b", 3, "put quotes round"),
        ("name:\u{a0}x", 3, "no-break space"),
    ] {
        let error = Manifest::parse(format!("{good}{bad}\n").as_bytes()).unwrap_err();
        assert_eq!(error.line, Some(line), "{bad}: {error}");
        assert_has(&error.message, cause);
    }
    assert_has(
        Manifest::parse(b"# nothing yet\n").unwrap_err().message,
        "empty",
    );
}

#[test]
fn a_manifest_past_the_limit_is_refused() {
    let fixture = Fixture::with(&"#".repeat(MAX_MANIFEST_BYTES as usize + 1));
    assert_has(fixture.errors(), "over 1 MiB");
}

#[test]
fn unknown_keys_and_duplicates_are_warnings() {
    let manifest = Manifest::parse(
        b"version: 1.10\nlicence: MIT\nnetwork: true\nenv: [{name: PORT, default: 80, secret: false}]\nfiles:\n  \
          - {name: a, type: read_invoke, handler: true, hiden: true, input: {type: string, pattern: '(', x: 1}}\n  \
          - {name: a, type: readonly}\n",
    )
    .unwrap();
    assert_eq!(manifest.version.as_deref(), Some("1.10"));
    assert_eq!(manifest.env[0].default.as_deref(), Some("80"));
    assert!(manifest.sandbox.network);
    assert_eq!(manifest.endpoints.len(), 1);
    assert_eq!(
        manifest.warnings,
        [
            "unknown key `licence` is ignored",
            "unknown key `files[0].hiden` is ignored",
            "unknown key `files[0].input.x` is ignored",
            "line 6: endpoint `a` refuses all input: the pattern `(` does not compile (unclosed group)",
            "line 7: endpoint `a` is declared again; the first one counts",
        ]
    );
}

#[test]
fn a_manifest_reads_the_same_however_it_was_saved() {
    let text = "description: café\nfiles:\n  - name: a\n    type: read_invoke\n    handler: |\n      echo 1\n      echo 2\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}---\n{text}").into_bytes(),
        utf16,
        latin1,
    ] {
        let manifest = Manifest::parse(&bytes).unwrap();
        assert_eq!(manifest.description.as_deref(), Some("café"));
        assert_eq!(
            manifest.endpoints[0].handler.as_deref(),
            Some("echo 1\necho 2\n")
        );
    }
}

#[test]
fn input_is_checked_against_its_rules() {
    let object =
        "{type: json, schema: {required: [id], properties: {id: {type: integer}, x: {type: odd}}}}";
    let cases: [(&str, &[u8], Option<&str>); 17] = [
        (
            "{type: string, min_length: 1}",
            b"\n",
            Some("min_length is 1"),
        ),
        ("{type: string, min_length: 1}", b"a\n", None),
        ("{type: string, max_length: 2}", "éé\n".as_bytes(), None),
        (
            "{type: string, max_length: 2}",
            b"a\nb",
            Some("has 3 characters"),
        ),
        ("{type: string}", b"\xff", Some("not UTF-8")),
        ("{type: string, pattern: '^[0-9]+$'}", b"12\n\n", None),
        ("{type: string, pattern: b}", b"abc", None),
        (
            "{type: string, pattern: '^b'}",
            b"abc",
            Some("does not match"),
        ),
        (
            "{type: string, pattern: '('}",
            b"(",
            Some("does not compile"),
        ),
        ("{type: none}", b"", None),
        ("{type: none}", b"x", Some("no input")),
        ("{type: json}", b"[1]\n", None),
        ("{type: json}", b"{", Some("not JSON")),
        (object, br#"{"id": 1, "x": 2, "extra": 3}"#, None),
        (
            object,
            br#"{"id": 1.5}"#,
            Some("`id` must be of type integer"),
        ),
        (object, b"{}", Some("`id` is missing")),
        (object, b"[]", Some("must be a JSON object")),
    ];
    for (rules, input, refusal) in cases {
        let yaml =
            format!("files: [{{name: a, type: write_invoke, handler: cat, input: {rules}}}]");
        let verdict = Manifest::parse(yaml.as_bytes()).unwrap().endpoints[0]
            .input
            .as_ref()
            .unwrap()
            .check(input);
        match refusal {
            Some(cause) => assert_has(verdict.unwrap_err(), cause),
            None => assert_eq!(verdict, Ok(()), "{rules}"),
        }
    }
}

/// These are strangers' manifests: they are loaded and listed, never run.
#[test]
fn published_livefolders_manifests_load() {
    let Some(folder) = std::env::var_os("MCP_CLI_TEST_MANIFESTS") else {
        return testkit::skip("a folder of published manifests in MCP_CLI_TEST_MANIFESTS");
    };
    let fixture = Fixture::new();
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if let Some(name) = path
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .strip_suffix(".yaml")
        {
            fixture.write(
                &format!("home/tools/{name}/folder.yaml"),
                std::fs::read(&path).unwrap(),
            );
        }
    }
    let catalog = fixture.registry.catalog();
    let refused: Vec<_> = catalog
        .errors
        .iter()
        .map(|error| (&*error.tool, error.line))
        .collect();
    assert_eq!(
        refused,
        [("kom", Some(74)), ("mcp-server-chart", Some(164))],
        "{}",
        fixture.errors()
    );
    assert_eq!(catalog.tools.len(), 38);
    assert_eq!(
        views::definitions(&catalog.tools, Style::Unified, &[]).len(),
        38
    );
    for tool in &catalog.tools {
        assert!(
            !fixture
                .page(&format!("tools/{}/how_to.md", tool.name))
                .is_empty()
        );
    }
}

#[test]
fn yes_and_no_are_booleans_only_where_one_is_expected() {
    let manifest = Manifest::parse(
        b"network: on\nsandbox: {network: No}\nenv: [{name: NO, required: yes, default: off}]\nfiles:\n  \
          - {name: y, type: write_invoke, handler: yes, hidden: Y, input: {type: json, schema: {\
          required: [x, y, n], additionalProperties: no, properties: {\
          y: {enum: [y, n, NO, on, true], default: off}, on: {type: boolean, default: yes}}}}}\n",
    )
    .unwrap();
    let (endpoint, variable) = (&manifest.endpoints[0], &manifest.env[0]);
    assert!(manifest.sandbox.network && endpoint.hidden && variable.required);
    assert_eq!(
        (&*variable.name, variable.default.as_deref()),
        ("NO", Some("off"))
    );
    assert_eq!(
        json!(endpoint.input.as_ref().unwrap().schema),
        json!({"required": ["x", "y", "n"], "additionalProperties": false, "properties": {
            "y": {"enum": ["y", "n", "NO", "on", true], "default": "off"},
            "on": {"type": "boolean", "default": true},
        }})
    );
    let error = Manifest::parse(b"name: a\nnetwork: maybe").unwrap_err();
    assert_has(error.message, "expected true or false");
}

#[test]
fn a_new_tool_works_and_its_schema_agrees_with_the_parser() {
    const VALIDATE: &str = "import json, sys, jsonschema
validator = jsonschema.Draft7Validator(json.load(open(sys.argv[1])))
validator.check_schema(validator.schema)
print(json.dumps([validator.is_valid(it) for it in json.loads(sys.argv[2])]))";
    let fixture = Fixture::new();
    let path = install::create(&fixture.layout.user_tools(), "null").unwrap();
    assert_eq!(fixture.call("null/greet", "you"), "Hello, you!\n");
    assert!(install::create(&fixture.layout.user_tools(), "null").is_err());
    assert!(install::create(&fixture.layout.user_tools(), "../up").is_err());

    let template = std::fs::read_to_string(&path).unwrap();
    let (start, comments) = template.split_once("#\n").unwrap();
    let mut manifests = vec![
        start.to_owned() + &comments.replace("# ", ""),
        "version: 1.2\nenv: [{name: A, default: 80, secret: true}]\nmcp: {server: a, command: b, args: [1]}".into(),
        "colour: red".into(),
        "sandbox: {fs: {wirte: [/a]}}".into(),
        "files: [{name: a, type: sometimes}]".into(),
        "files: [{name: a, type: read_invoke, handler: b, input: {min_length: 1}}]".into(),
    ];
    let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../doc/examples"));
    let read =
        |example: std::fs::DirEntry| std::fs::read_to_string(example.path().join("folder.yaml"));
    manifests.extend(examples.unwrap().flatten().flat_map(read));
    let is_clean =
        |text: &String| Manifest::parse(text.as_bytes()).is_ok_and(|it| it.warnings.is_empty());
    let by_parser = Vec::from_iter(manifests.iter().map(is_clean));
    assert_eq!(
        by_parser[..7],
        [true, true, false, false, false, false, true]
    );

    let as_json = |text: &String| serde_saphyr::from_str::<Value>(text).unwrap();
    let python = std::env::var("MCP_CLI_TEST_PYTHON").unwrap_or("python3".into());
    let output = std::process::Command::new(python)
        .args(["-c", VALIDATE])
        .arg(path.with_file_name("folder.schema.json"))
        .arg(Value::from_iter(manifests.iter().map(as_json)).to_string())
        .output()
        .unwrap();
    let by_schema = serde_json::from_slice::<Vec<bool>>(&output.stdout);
    assert_eq!(
        by_schema.ok(),
        Some(by_parser),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
