//! The one way to skip a test, so that CI cannot pass by leaving tests out.

use std::io::Write;
use std::panic::Location;
use std::process::Command;

/// What a CI machine may lack. `scripts/test` and the workflow provide everything else.
const EXPECTED_IN_CI: &[&str] = &[
    // These are other people's files, so they are not in this repository.
    "a folder of published manifests in MCP_CLI_TEST_MANIFESTS",
    // These depend on the kernel, and the sandbox does without them.
    "Landlock's TCP rules",
    "user namespaces",
];

/// Reports that the calling test, or a part of it, cannot run without `missing`.
///
/// # Panics
/// When `CI` is set, unless `missing` is listed in `EXPECTED_IN_CI`.
#[track_caller]
pub fn skip(missing: &str) {
    let is_ci = std::env::var_os("CI").is_some_and(|value| !value.is_empty());
    assert!(
        !is_ci || EXPECTED_IN_CI.contains(&missing),
        "this test needs {missing}. Provide that in CI, or list it in {}",
        file!()
    );
    // The test harness hides what a passing test prints with `eprintln!`.
    let notice = format!("skipped at {}: needs {missing}\n", Location::caller());
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}

/// Calls [`skip`] and returns true, unless `probe` succeeds. An example is `["gopls", "version"]`.
#[track_caller]
#[must_use]
pub fn skip_unless_installed(probe: &[&str]) -> bool {
    let output = Command::new(probe[0]).args(&probe[1..]).output();
    let is_missing = !output.is_ok_and(|output| output.status.success());
    if is_missing {
        skip(probe[0]);
    }
    is_missing
}
