//! Tells Rust's tests by their attributes, and runs them with Cargo.

use itertools::Itertools;
use serde_json::Value;
use vfs::RelPath;

use super::cargo::{Package, manifest};
use super::resolve::module_path;
use crate::resolve::{Files, folders_above, join};
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, grouped, nearest};

/// These attributes make a module of tests from one function.
const GENERATORS: [&str; 4] = ["rstest", "test_case", "test_matrix", "parameterized"];
/// Pairs each kind of target with the folder in which Cargo finds it.
const TARGETS: [(&str, &str); 4] = [
    ("bin", "src/bin"),
    ("test", "tests"),
    ("example", "examples"),
    ("bench", "benches"),
];

pub const TESTS: TestRules = TestRules {
    is_test_file: |_| false,
    role: |site| {
        let is_test = |it: &str| {
            matches!(it, "test" | "quickcheck" | "proptest")
                || it.ends_with("_test")
                || GENERATORS.contains(&it)
        };
        match site.symbol?.kind.is_callable() {
            true if attributes(site).any(is_test) => Some(TestRole::Test),
            true if attributes(site).contains(&"fixture") => Some(TestRole::Fixture),
            _ => None,
        }
    },
    commands,
};

/// Yields the last name of each attribute, such as the `test` of `#[tokio::test(…)]`.
fn attributes<'a>(site: &TestSite<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    site.header().split("#[").skip(1).filter_map(|it| {
        let path = it.split([']', '(', '=']).next()?;
        Some(path.rsplit("::").next()?.trim())
    })
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    // A target that runs whole cannot share a command with those that are filtered.
    let key = |it: &TestSite| {
        let is_whole =
            it.symbol.is_none() && Package::containing(files, it.path).roots.contains(it.path);
        Some((nearest(files, it.path, &["Cargo.toml"])?, is_whole))
    };
    let groups = grouped(tests, key).into_iter();
    let commands = groups.filter_map(|((folder, _), tests)| command(files, &folder, &tests));
    commands.collect()
}

fn command(files: &Files, folder: &RelPath, tests: &[TestSite]) -> Option<TestCommand> {
    let own = manifest(files, folder);
    let (mut targets, mut features, mut filters) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_exact = true;
    for test in tests {
        let package = Package::containing(files, test.path);
        let itself = package.roots.iter().filter(|it| *it == test.path);
        let mut roots = itself.chain(&package.roots);
        let Some((root, mut path)) =
            roots.find_map(|root| Some((root, module_path(files, root, test.path)?)))
        else {
            continue;
        };
        let (flag, entry) = target(&own, folder, root);
        targets.push(flag);
        let required = entry["required-features"].as_array().into_iter().flatten();
        features.extend(required.filter_map(Value::as_str));
        path.extend(test.names().into_iter().map(str::to_owned));
        let is_one = test.symbol.is_some_and(|it| it.kind.is_callable())
            && !attributes(test).any(|it| GENERATORS.contains(&it));
        is_exact &= is_one;
        path.extend(test.symbol.is_none().then(String::new));
        filters.push(path.join("::"));
    }
    if targets.is_empty() {
        return None;
    }
    let is_workspace = |it: &RelPath| manifest(files, it)["workspace"].is_object();
    let workspace = folders_above(&join(folder, "Cargo.toml")?).find(is_workspace);
    let has_member = |top: &RelPath| {
        let top_manifest = manifest(files, top);
        let excluded = top_manifest["workspace"]["exclude"].as_array();
        let mut excluded = excluded.into_iter().flatten().filter_map(Value::as_str);
        !excluded.any(|it| join(top, it).is_some_and(|it| folder.is_within(&it)))
    };
    let mut command = match (
        workspace.filter(has_member),
        own["package"]["name"].as_str(),
    ) {
        (Some(top), Some(name)) => TestCommand::new(&top, ["cargo", "test", "-p", name]),
        _ => TestCommand::new(folder, ["cargo", "test"]),
    };
    command = command.with(targets.into_iter().unique().flatten());
    if !features.is_empty() {
        command = command.with(["--features", &features.into_iter().unique().join(",")]);
    }
    // A crate's root, taken whole, leaves nothing to filter by.
    if !filters.iter().any(String::is_empty) {
        let options = ["--"].into_iter().chain(is_exact.then_some("--exact"));
        command = command.with(options).with(filters.into_iter().unique());
    }
    Some(command)
}

/// Returns the options that select the target whose root file is `root`, and its table if it has one.
fn target<'a>(manifest: &'a Value, folder: &RelPath, root: &RelPath) -> (Vec<String>, &'a Value) {
    let is_at = |path: &str| join(folder, path).as_ref() == Some(root);
    let flag = |kind: &str, name: &str| vec![format!("--{kind}"), name.to_owned()];
    let entries = |kind: &str| manifest[kind].as_array().into_iter().flatten();
    if is_at(manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs")) {
        return (vec!["--lib".to_owned()], &Value::Null);
    }
    for (kind, _) in TARGETS {
        let listed = entries(kind).find(|it| it["path"].as_str().is_some_and(is_at));
        if let Some((entry, name)) = listed.and_then(|it| Some((it, it["name"].as_str()?))) {
            return (flag(kind, name), entry);
        }
    }
    let file = root.as_path();
    let own = match root.file_name() {
        b"main.rs" => file.parent().and_then(|it| it.file_name()),
        _ => file.file_stem(),
    };
    let is_in = |home: &str| join(folder, home).is_some_and(|it| root.is_within(&it));
    let (kind, name) = match TARGETS.iter().find(|it| is_in(it.1)) {
        Some((kind, _)) => (*kind, own.and_then(|it| it.to_str())),
        None => ("bin", manifest["package"]["name"].as_str()),
    };
    let name = name.unwrap_or_default();
    let entry = entries(kind).find(|it| it["name"] == name);
    (flag(kind, name), entry.unwrap_or(&Value::Null))
}
