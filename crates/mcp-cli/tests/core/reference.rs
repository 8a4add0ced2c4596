//! `doc/reference.md` is generated from the declarations. `UPDATE_DOCS=1` rewrites it.

use std::fmt::Write;
use std::path::Path;

use protocol::methods::Effect;
use protocol::schema::properties;
use testkit::Value;

const HEAD: &str = "# Reference

Generated from the declarations in `crates/protocol`; `UPDATE_DOCS=1 cargo test -p mcp-cli --test core reference` rewrites it.
[rpc.md](rpc.md) describes frames, errors and paths. `?` marks what is optional.
";

fn type_name(schema: &Value) -> String {
    match (
        schema["enum"].as_array(),
        schema["type"].as_str().unwrap_or("object"),
    ) {
        (Some(values), _) => values
            .iter()
            .map(|value| format!("`{}`", value.as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(", "),
        (None, "array") => format!("list of {}", type_name(&schema["items"])),
        (None, name) => name.to_owned(),
    }
}

fn rows(page: &mut String, prefix: &str, schema: &Value) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|required| required.contains(&Value::from(name.as_str())));
        let doc = field["description"]
            .as_str()
            .unwrap_or_default()
            .replace('|', "\\|");
        writeln!(
            page,
            "| `{prefix}{name}{}` | {} | {doc} |",
            if is_required { "" } else { "?" },
            type_name(field)
        )
        .unwrap();
        rows(page, &format!("{prefix}{name}."), field);
        rows(
            page,
            &format!("{prefix}{name}.*."),
            &field["additionalProperties"],
        );
        rows(page, &format!("{prefix}{name}[]."), &field["items"]);
    }
}

fn table(page: &mut String, heading: &str, schema: &Value) {
    if schema["properties"]
        .as_object()
        .is_some_and(|properties| !properties.is_empty())
    {
        write!(page, "\n| {heading} | Type | |\n| --- | --- | --- |\n").unwrap();
        rows(page, "", schema);
    }
}

fn page() -> String {
    let mut page = format!("{HEAD}\n## MCP tools\n");
    for (tool, definition) in protocol::tools::all()
        .iter()
        .zip(protocol::tools::definitions(Default::default(), false))
    {
        write!(
            page,
            "\n### `{}`\n\n{}\n",
            tool.name,
            tool.description.replace('*', "\\*")
        )
        .unwrap();
        table(&mut page, "Parameter", &definition["inputSchema"]);
        let parameters = || properties(&tool.schema);
        let unlisted = parameters()
            .filter(|(_, it)| it.get("listed").is_none())
            .map(|(name, _)| format!("`{name}`"));
        let aliases = parameters().flat_map(|(name, it)| {
            let aliases = it["aliases"].as_array().into_iter().flatten();
            aliases.map(move |alias| format!("`{}` for `{name}`", alias.as_str().unwrap()))
        });
        write!(
            page,
            "\nAlso accepted: {}.\n",
            unlisted.chain(aliases).collect::<Vec<_>>().join(", ")
        )
        .unwrap();
    }
    page += "\n## RPC methods\n";
    for method in protocol::methods::all() {
        let effect = if method.effect == Effect::Writes {
            " Refused in a read-only session."
        } else {
            ""
        };
        write!(page, "\n### `{}`\n\n{}{effect}\n", method.name, method.doc).unwrap();
        table(&mut page, "Parameter", &(method.params)());
        table(&mut page, "Result", &(method.reply)());
    }
    page
}

#[test]
fn the_reference_page_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../doc/reference.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page(),
        "doc/reference.md is stale: run this test with UPDATE_DOCS=1"
    );
}
