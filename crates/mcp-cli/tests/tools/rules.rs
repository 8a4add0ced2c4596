//! What holds for every reply, and for the tools' definitions.

use testkit::{Project, json};

#[test]
fn the_definitions_stay_small() {
    let project = Project::new();
    let tools = project.rpc().call("mcp.list", json!({}))["tools"].take();
    let text = tools.to_string();
    let tokens = bpe_openai::o200k_base().count(text.as_str());
    assert!(
        tokens <= 1100 && text.len() <= 4500,
        "{tokens} tokens, {} bytes",
        text.len()
    );
    let read_only = tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(
        read_only.collect::<Vec<_>>(),
        [true, true, true, true, true, false, false]
    );
}

#[test]
fn every_tool_makes_its_own_cut_below_the_hard_limit() {
    let project = Project::new();
    let function = format!(
        "def same():\n{}",
        "    same('€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€€')\n".repeat(30)
    );
    let paths: Vec<_> = (0..400)
        .map(|n| format!("{}/f{n}.py", "long".repeat(30)))
        .collect();
    paths.iter().for_each(|path| project.write(path, &function));
    project.write("large.txt", function.repeat(100));
    project.write("line.txt", "€".repeat(100_000));
    let mut rpc = project.rpc();
    for (tool, mut arguments) in [
        ("read", json!({ "targets": paths })),
        ("read", json!({ "targets": paths[..40], "numbers": true })),
        (
            "read",
            json!({ "targets": ["large.txt", "line.txt", "#same", "**/*.py", "long".repeat(30)] }),
        ),
        ("read", json!({ "targets": "#same" })),
        ("grep", json!({ "pattern": "same" })),
        ("grep", json!({ "pattern": "same", "body": true })),
        ("grep", json!({ "pattern": "same", "callers": true })),
        (
            "read",
            json!({ "targets": ["large.txt", paths[0]], "callees": true }),
        ),
        ("grep", json!({ "pattern": "same", "mode": "files" })),
        (
            "grep",
            json!({ "pattern": "def", "path": "large.txt", "context": 5000 }),
        ),
        ("code", json!({ "op": "refs", "target": "#same" })),
    ] {
        arguments["max"] = json!(1_000_000);
        let text = rpc.tool(tool, arguments.clone()).ok();
        assert!(
            (20_000..=36_000).contains(&text.len()) && !text.contains("ask for less at once"),
            "{tool} {:.80}: {}",
            arguments.to_string(),
            text.len()
        );
    }
}
