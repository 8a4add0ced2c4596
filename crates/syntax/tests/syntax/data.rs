//! Random edits of random data files, checked with other parsers.

use std::path::Path;

use fastrand::Rng;
use mcp_cli_syntax::{DataFile, KeyEdit, Operation, Splice};
use serde_json::{Map, Value, json};

const KEYS: [&str; 10] = [
    "a",
    "b",
    "name",
    "x.y",
    "two words",
    "é",
    "0",
    "a[1]",
    "#:@",
    "say \"hi\"",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Json,
    Yaml,
    Toml,
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(if depth == 0 { 0..2 } else { 0..5 }) {
        0 => rng.u8(..).into(),
        1 => ["text", "a, b]", "# no comment", "one\n  two\n"][rng.usize(..4)].into(),
        2 => Vec::from_iter((0..rng.usize(..4)).map(|_| value(rng, depth - 1))).into(),
        _ => object(rng, depth),
    }
}

fn object(rng: &mut Rng, depth: usize) -> Value {
    let entry = |_| {
        (
            KEYS[rng.usize(..KEYS.len())].to_owned(),
            value(rng, depth - 1),
        )
    };
    Map::from_iter((0..4).map(entry)).into()
}

fn entries(value: &Value) -> Vec<(Option<&String>, &Value)> {
    match value {
        Value::Array(items) => items.iter().map(|it| (None, it)).collect(),
        Value::Object(keys) => keys.iter().map(|(key, it)| (Some(key), it)).collect(),
        _ => Vec::new(),
    }
}

/// Writes a value between brackets, on one line or on several.
fn flow(rng: &mut Rng, format: Format, value: &Value, indent: &str) -> String {
    if entries(value).is_empty() {
        return value.to_string();
    }
    let (is_tall, inner) = (rng.bool(), format!("{indent}  "));
    let (colon, comment) = match format {
        Format::Json => (":", " // a, note"),
        Format::Yaml => (": ", " # a, note"),
        Format::Toml => (" = ", " # a, note"),
    };
    let mut text = String::new();
    for (at, (key, item)) in entries(value).into_iter().enumerate() {
        text.extend(is_tall.then(|| format!("\n{inner}")));
        text.extend(key.map(|key| format!("{}{colon}", json!(key))));
        text += &flow(rng, format, item, &inner);
        text.extend((at + 1 < entries(value).len() || rng.u8(..4) == 0).then_some(','));
        text.extend((is_tall && rng.u8(..4) == 0).then_some(comment));
    }
    text.extend(is_tall.then(|| format!("\n{indent}")));
    if value.is_array() {
        format!("[{text}]")
    } else {
        format!("{{{text}}}")
    }
}

fn block(rng: &mut Rng, value: &Value, indent: &str) -> String {
    let (mut text, inner) = (String::new(), format!("{indent}  "));
    for (key, item) in entries(value) {
        text += &format!(
            "{indent}{}",
            key.map_or("-".to_owned(), |key| format!("{}:", json!(key)))
        );
        text += &match item {
            Value::String(it) if it.ends_with('\n') => format!(" |\n{inner}one\n{inner}  two\n"),
            _ if entries(item).is_empty() || rng.u8(..4) == 0 => {
                format!(
                    " {}{}\n",
                    flow(rng, Format::Yaml, item, &inner),
                    ["", " # note"][rng.usize(..2)]
                )
            }
            _ if key.is_none() => format!(" {}", block(rng, item, &inner).trim_start()),
            Value::Array(_) if rng.bool() => format!("\n{}", block(rng, item, indent)),
            _ => format!(
                "{}\n{}",
                ["", " &anchor", " # note"][rng.usize(..3)],
                block(rng, item, &inner)
            ),
        };
        text.extend((rng.u8(..5) == 0).then_some('\n'));
    }
    text
}

fn write(rng: &mut Rng, format: Format, value: &Value) -> String {
    match format {
        Format::Json => flow(rng, format, value, ""),
        Format::Yaml => block(rng, value, ""),
        Format::Toml => {
            let line = |(key, it): (Option<&String>, _)| {
                format!("{} = {}\n", json!(key), flow(rng, format, it, ""))
            };
            entries(value).into_iter().map(line).collect()
        }
    }
}

fn load(format: Format, text: &str) -> Value {
    let value = match format {
        Format::Json => jsonc_parser::parse_to_serde_value(text, &Default::default())
            .map_err(|it| it.to_string()),
        Format::Yaml => serde_saphyr::from_str(text).map_err(|it| it.to_string()),
        Format::Toml => toml_edit::de::from_str(text).map_err(|it| it.to_string()),
    };
    value.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Chooses edits of several entries, none inside another that goes, and returns the expected value.
fn choose(
    rng: &mut Rng,
    format: Format,
    value: &Value,
    path: &str,
    edits: &mut Vec<(String, u8, String)>,
) -> Value {
    let mut kept = Vec::new();
    for (at, (key, item)) in entries(value).into_iter().enumerate() {
        let inner = key.map_or_else(
            || format!("{path}[{at}]"),
            |key| format!("{path}.{}", json!(key)),
        );
        let (operation, new_key) = (rng.u8(..10), key.map(|_| format!("new{at}")));
        // The first key at the top stays, since an empty file holds no object.
        let operation = if path.is_empty() && at == 0 && operation == 0 {
            9
        } else {
            operation
        };
        let new = match (&new_key, format) {
            (Some(key), Format::Toml) if operation > 1 => format!("{key} = [7]"),
            (Some(key), _) if operation > 1 => format!("\"{key}\": [7]"),
            _ => "[7]".to_owned(),
        };
        edits.extend((operation < 4).then(|| (inner.clone(), operation, new)));
        kept.extend((operation == 2).then(|| (new_key.clone(), json!([7]))));
        match operation {
            0 => {}
            1 => kept.push((key.cloned(), json!([7]))),
            _ => kept.push((key.cloned(), choose(rng, format, item, &inner, edits))),
        }
        kept.extend((operation == 3).then(|| (new_key, json!([7]))));
    }
    match value {
        Value::Array(_) => kept.into_iter().map(|it| it.1).collect(),
        Value::Object(_) => kept
            .into_iter()
            .map(|(key, it)| (key.unwrap(), it))
            .collect(),
        _ => value.clone(),
    }
}

fn check(format: Format, name: &str) {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let value = object(rng, 3);
        let text = write(rng, format, &value);
        let text = if seed % 5 == 0 {
            text.replace('\n', "\r\n")
        } else {
            text
        };
        assert_eq!(load(format, &text), value, "seed {seed}:\n{text}");
        let file = DataFile::parse(Path::new(name), &text).unwrap();
        let outline = file.outline();
        for entry in outline.symbols() {
            assert_eq!(
                outline.find(&outline.qualified_name(entry)),
                [entry],
                "seed {seed}:\n{text}"
            );
        }

        let mut chosen = Vec::new();
        let expected = choose(rng, format, &value, "", &mut chosen);
        let edits = Vec::from_iter(chosen.iter().enumerate().map(
            |(number, (path, operation, new))| KeyEdit {
                number,
                key: path,
                entries: outline.find(path),
                operation: match operation {
                    0 => Operation::Delete,
                    1 => Operation::Replace(new),
                    2 => Operation::InsertBefore(new),
                    _ => Operation::InsertAfter(new),
                },
            },
        ));
        let splices = file
            .splices(&edits)
            .unwrap_or_else(|it| panic!("seed {seed}: {it:?}\n{chosen:?}\n{text}"));
        let edited = spliced(&text, &splices);
        let found = load(format, &edited).to_string();
        assert_eq!(
            found,
            expected.to_string(),
            "seed {seed}: {chosen:?}\n{text}\n{edited}"
        );

        // Whatever is cut off, the rest has an outline that lies within it.
        let cut = &text[..text.floor_char_boundary(rng.usize(..text.len()))];
        for entry in DataFile::parse(Path::new(name), cut)
            .unwrap()
            .outline()
            .symbols()
        {
            assert!(
                cut.get(entry.bytes.clone()).is_some(),
                "seed {seed}:\n{cut}"
            );
        }
    }
}

#[test]
fn edits_of_json_change_only_what_they_name() {
    check(Format::Json, "a.jsonc");
}

#[test]
fn edits_of_yaml_change_only_what_they_name() {
    check(Format::Yaml, "a.yaml");
}

#[test]
fn edits_of_toml_change_only_what_they_name() {
    check(Format::Toml, "a.toml");
}

fn edited_yaml(text: &str, key: &str, operation: Operation) -> String {
    let file = DataFile::parse(Path::new("a.yaml"), text).unwrap();
    let edit = KeyEdit {
        number: 0,
        key,
        entries: file.outline().find(key),
        operation,
    };
    spliced(text, &file.splices(&[edit]).unwrap())
}

fn spliced(text: &str, splices: &[Splice]) -> String {
    let mut edited = text.to_owned();
    (splices.iter().rev()).for_each(|it| edited.replace_range(it.range.clone(), &it.new));
    edited
}

#[test]
fn deleting_what_was_inserted_first_gives_back_every_byte() {
    for (text, key, new) in [
        (
            "steps:\n  - a: 1\n    b: 2\n\n  - c: 3\n    d: 4\n",
            "steps[0]",
            "new",
        ),
        ("a: 1\n---\nb: 2\n", "[0]", "c: 3"),
        ("# Title\na: 1\n---\nb: 2\n", "[0]", "c: 3"),
        ("---\na: 1\n---\nb: 2\n", "[0]", "c: 3"),
    ] {
        let longer = edited_yaml(text, key, Operation::InsertBefore(new));
        assert!(longer.contains(new), "{longer}");
        assert_eq!(edited_yaml(&longer, key, Operation::Delete), text);
    }
}

/// By the specification and for libyaml, such a scalar has no final line end.
#[test]
fn a_block_scalar_that_ends_the_file_keeps_its_value_when_a_key_follows() {
    for (text, value) in [
        ("a: |\n  x", json!("x")),
        ("a:\n  b: &c >+\n    x", json!({"b": "x"})),
        ("a: # note\n  |\n  x", json!("x")),
        ("a: !<tag:yaml.org,2002:str> >\n  x", json!("x")),
        ("a: |\n  x\n", json!("x\n")),
    ] {
        let longer = edited_yaml(text, "a", Operation::InsertAfter("z: 1"));
        assert_eq!(load(Format::Yaml, &longer), json!({"a": value, "z": 1}));
    }
}
