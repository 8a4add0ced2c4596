//! `folder.yaml` tools through the real programs.

mod examples;
mod hosts;
mod installing;
mod serving;
mod wrapping;

use std::path::{Path, PathBuf};

use testkit::Project;

const SHOUT: &str = "
description: Capitals
files:
  - {name: loud, type: write_invoke, description: Shout it, pipe: [upper]}
  - {name: upper, type: write_invoke, hidden: true, handler: tr a-z A-Z, input: {type: string, min_length: 1}}
";

/// Puts a tool among the user's, by hand.
fn add_tool(project: &Project, name: &str, manifest: &str) {
    project.write(
        project.state.join("tools").join(name).join("folder.yaml"),
        manifest,
    );
}

fn repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// An interpreter that has the official MCP SDK.
fn python() -> String {
    std::env::var("MCP_CLI_TEST_PYTHON").unwrap_or_else(|_| "python3".into())
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(
        text.as_ref().contains(part),
        "expected {part:?} in:\n{}",
        text.as_ref()
    );
}
