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
