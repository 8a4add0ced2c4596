use serde_json::{Value, json};

use crate::registry::views::{self, Definition, Style};
use crate::{Fixture, assert_has};

const PANTRY: &str = r#"
name: Pantry
description: Kitchen aids
env:
  - {name: KEY, description: The key, required: true}
  - {name: SHELF, default: top}
files:
  - name: find
    type: write_invoke
    description: Locate an item
    handler: grep -i
    input: {type: string, min_length: 2, max_length: 9, pattern: "^[a-z]+$", description: Its name}
  - {name: cellar, type: read_invoke, hidden: true, handler: date}
  - {name: stock, type: read_invoke, pipe: [cellar]}
  - name: add
    type: write_invoke
    handler: cat
    state_file: items
    input:
      type: json
      schema: {required: [item], properties: {item: {type: string, format: uri}, tags: {type: array}}}
"#;

fn definitions(style: Style) -> Vec<Definition> {
    views::definitions(&Fixture::with(PANTRY).registry.catalog().tools, style, &[])
}

#[test]
fn definitions_carry_every_constraint_in_a_plain_schema() {
    let page = Fixture::with(PANTRY).page("tools/t/anthropic_tools.json");
    assert!(page.starts_with("[\n  {\n    \"description\"") && page.ends_with(']'));
    let input = json!({"type": "string", "description": "Its name", "minLength": 2, "maxLength": 9, "pattern": "^[a-z]+$"});
    let fields = json!({
        "item": {"type": "string", "description": r#"{"format":"uri"}"#},
        "tags": {"type": "array", "items": {}},
    });
    assert_eq!(
        serde_json::from_str::<Value>(&page).unwrap(),
        json!([
            {"name": "t__find", "description": "Locate an item",
             "input_schema": {"type": "object", "properties": {"input": input}, "required": ["input"]}},
            {"name": "t__stock", "description": "", "input_schema": {"type": "object", "properties": {}}},
            {"name": "t__add", "description": "",
             "input_schema": {"type": "object", "properties": fields, "required": ["item"]}},
        ])
    );
}

#[test]
fn arguments_become_input() {
    let (native, unified) = (definitions(Style::Native), definitions(Style::Unified));
    assert_eq!(
        unified[0].schema["properties"]["action"]["enum"],
        json!(["find", "stock", "add"])
    );
    for (definition, arguments, expected) in [
        (&native[0], json!({"input": "rice"}), "find rice"),
        (&native[0], json!({"input": 5}), "find 5"),
        (&native[0], json!({}), "`find` needs the parameter `input`"),
        (
            &native[0],
            json!({"query": "x"}),
            "unknown parameter `query`; `find` takes `input`",
        ),
        (&native[1], json!({}), "stock "),
        (
            &native[1],
            json!({"input": "x"}),
            "unknown parameter `input`; `stock` takes no input",
        ),
        (
            &native[2],
            json!({"item": "a", "tags": []}),
            r#"add {"item":"a","tags":[]}"#,
        ),
        (
            &unified[0],
            json!({"action": "find", "input": "rice"}),
            "find rice",
        ),
        (
            &unified[0],
            json!({"action": "add", "input": {"item": "a"}}),
            r#"add {"item":"a"}"#,
        ),
        (
            &unified[0],
            json!({"action": "add", "item": "a"}),
            r#"add {"item":"a"}"#,
        ),
        (
            &unified[0],
            json!({"action": "cellar"}),
            "`action` is missing or unknown; choose from: find, stock, add",
        ),
    ] {
        let request = match definition.request(arguments.as_object().unwrap().clone()) {
            Ok((endpoint, input)) => format!("{endpoint} {}", String::from_utf8(input).unwrap()),
            Err(error) => error.to_string(),
        };
        assert_eq!(request, expected);
    }
}

#[test]
fn pages_follow_the_format_and_name_no_hidden_endpoint() {
    let fixture = Fixture::with(PANTRY);
    let how_to = fixture.page("tools/t/how_to.md");
    assert!(how_to.starts_with("# Pantry\n\nKitchen aids\n\n## Files\n\n- **find** (`write_invoke`) — handler: `grep -i`, input: plain text"));
    assert_has(
        &how_to,
        "## Required secrets\n\n- `KEY` — The key *(required)*\n- `SHELF` (default: `top`)\n",
    );
    assert_has(
        fixture.page("index.md"),
        "# LiveFolders Tools\n\n- **t** — Kitchen aids\n\n",
    );
    assert_has(
        fixture.page("system_prompt.md"),
        "\nt — Kitchen aids\n  echo NAME > /mnt/tools/t/find && cat /mnt/tools/t/find  # Locate an item\n  cat /mnt/tools/t/stock\n",
    );
    let schema: Value = serde_json::from_str(&fixture.page("tools/t/schema.json")).unwrap();
    assert_eq!(schema["endpoints"][0]["input"]["min_length"], 2);
    assert_eq!(
        schema["endpoints"][1],
        json!({"kind": "read_invoke", "name": "stock"})
    );
    for page in [
        "system_prompt.md",
        "tools/t/how_to.md",
        "tools/t/schema.json",
        "tools/t/anthropic_tools.json",
    ] {
        assert!(!fixture.page(page).contains("cellar"), "{page}");
    }
}

#[test]
fn an_authors_how_to_wins_and_describes_an_undescribed_tool() {
    let fixture = Fixture::with("name: t");
    fixture.write("home/tools/t/how_to.md", "\nSorts socks\nby colour\n");
    assert_eq!(
        fixture.page("tools/t/how_to.md"),
        "\nSorts socks\nby colour\n"
    );
    assert_has(fixture.page("index.md"), "- **t** — Sorts socks\n");
}

#[test]
fn the_guides_example_works() {
    let manifest = views::CREATE_TOOL
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("yaml")
        .unwrap();
    assert_eq!(Fixture::with(manifest).call("t/loud", "hi"), "HI");
}

#[test]
fn every_view_has_the_descriptions() {
    let unified = &definitions(Style::Unified)[0].description;
    assert!(
        unified.starts_with("Kitchen aids. Actions: find("),
        "{unified}"
    );
    assert_has(unified, "): Locate an item; stock");
    let fixture = Fixture::with(PANTRY);
    for page in [
        "system_prompt.md",
        "tools/t/how_to.md",
        "tools/t/schema.json",
    ] {
        assert_has(fixture.page(page), "Kitchen aids");
        assert_has(fixture.page(page), "Locate an item");
    }
}
