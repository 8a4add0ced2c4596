//! The "Uses" column of the crate table lists each crate's normal dependencies in the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use mcp_cli_testkit::{Output, Value};

use crate::repository;

/// Maps each crate to those that it uses. A crate goes by the name of its folder.
type Uses = BTreeMap<String, BTreeSet<String>>;

fn documented() -> Uses {
    let page = std::fs::read_to_string(repository().join("doc/architecture.md")).unwrap();
    let table = page.lines().skip_while(|it| !it.starts_with("| Crate |"));
    let rows = table.take_while(|line| line.starts_with('|')).skip(2);
    let names = |cell: &str| {
        let names = cell.split(',').map(|name| name.trim_matches([' ', '`']));
        Vec::from_iter(names.filter(|name| !name.is_empty()).map(str::to_owned))
    };
    rows.map(|row| {
        let cells: Vec<_> = row.trim_matches('|').split('|').map(names).collect();
        let uses = cells.last().unwrap().iter().cloned().collect();
        (cells[0][0].clone(), uses)
    })
    .collect()
}

fn declared() -> Uses {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata = Output::of(cargo.current_dir(repository()), b"").ok();
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let crates = Path::new(metadata["workspace_root"].as_str().unwrap()).join("crates");
    let crate_at = |path: &Value| {
        let inside = Path::new(path.as_str()?).strip_prefix(&crates).ok()?;
        Some(inside.iter().next()?.to_str()?.to_owned())
    };
    let entry = |package: &Value| {
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        let normal = dependencies.filter(|it| it["kind"].is_null());
        let uses = normal.filter_map(|it| crate_at(&it["path"])).collect();
        Some((crate_at(&package["manifest_path"])?, uses))
    };
    let packages = metadata["packages"].as_array().unwrap();
    packages.iter().filter_map(entry).collect()
}

#[test]
fn the_crate_table_matches_the_manifests() {
    let (documented, declared) = (documented(), declared());
    let mut corrections = String::new();
    for (name, uses) in &declared {
        if documented.get(name) != Some(uses) {
            let uses = Vec::from_iter(uses.iter().cloned()).join(", ");
            corrections += &format!("`{name}` uses: {uses}\n");
        }
    }
    for name in documented.keys().filter(|it| !declared.contains_key(*it)) {
        corrections += &format!("`{name}` is not a crate\n");
    }
    assert!(
        corrections.is_empty(),
        "correct the table in doc/architecture.md:\n{corrections}"
    );
}
