//! Runs this program again with and without `CI`, to see what a skip does to a test.

use std::process::Command;

use mcp_cli_testkit::{Output, skip};

#[test]
fn only_a_listed_skip_passes_in_ci() {
    if let Ok(missing) = std::env::var("MISSING") {
        return skip(&missing);
    }
    let listed = "a folder of published manifests in MCP_CLI_TEST_MANIFESTS";
    for (ci, missing, passes) in [
        ("", "luck", true),
        ("true", "luck", false),
        ("true", listed, true),
    ] {
        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = Output::of(again.env("CI", ci).env("MISSING", missing), b"");
        assert_eq!(output.code == Some(0), passes, "{output:?}");
        let printed = output.stdout + &output.stderr;
        assert!(printed.contains(&format!("needs {missing}")), "{printed}");
    }
}
