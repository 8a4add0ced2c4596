use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use crate::registry::trust;
use crate::{Fixture, assert_has, running};

#[test]
fn a_broken_manifest_keeps_its_last_good_version_and_harms_no_other() {
    let fixture = Fixture::with(&running("echo 1", ""));
    fixture.tool("other", &running("echo other", ""));
    assert_eq!(fixture.call("t/run", ""), "1\n");

    let path = fixture.tool("t", &running("echo 2", "  - name: typeless"));
    assert_eq!(fixture.call("t/run", ""), "1\n");
    assert_eq!(fixture.call("other/run", ""), "other\n");
    assert_has(fixture.errors(), &format!("{}:5: ", path.display()));
    assert_has(fixture.errors(), "the last good version stays in use");

    fixture.tool("t", &running("echo 3", ""));
    assert_eq!(fixture.call("t/run", ""), "3\n");
    assert_eq!(fixture.errors(), "");
    fs::remove_file(path).unwrap();
    assert_eq!(
        fixture.call("t/run", ""),
        "error: no tool is named `t`; choose from: other"
    );
}

#[test]
fn a_manifest_that_is_a_fifo_is_a_load_error_and_no_hang() {
    let fixture = Fixture::new();
    let folder = fixture.dir.join("home/tools/t");
    fs::create_dir_all(&folder).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.join("folder.yaml"))
            .status()
            .unwrap()
            .success()
    );
    assert_has(fixture.errors(), "not a plain file");
}

#[test]
fn every_change_to_the_tools_is_announced() {
    let fixture = Fixture::new();
    let (announce, announced) = mpsc::channel();
    let registry = std::sync::Arc::downgrade(&fixture.registry);
    let on_change = move || {
        let tools = registry
            .upgrade()
            .map(|registry| registry.catalog().tools)
            .unwrap_or_default();
        let descriptions = tools
            .iter()
            .filter_map(|tool| tool.manifest.description.clone());
        let _ = announce.send(descriptions.collect::<Vec<_>>().join(" "));
    };
    fixture.registry.watch(on_change).unwrap();
    let expect = |wanted: &str| {
        while announced
            .recv_timeout(Duration::from_secs(30))
            .expect(wanted)
            != wanted
        {}
    };

    let manifest = fixture.tool("a", "description: first");
    expect("first");
    fs::rename(fixture.write("saved", "description: renamed"), &manifest).unwrap();
    expect("renamed");
    fs::remove_dir_all(fixture.dir.join("home/tools")).unwrap();
    fixture.tool("a", "description: again");
    expect("again");
    fixture.tool("a", "description: user");
    expect("user");
    fixture.project_tool("b", "description: project");
    fixture.trust();
    expect("user project");
    fixture.project_tool("b", "description: edited");
    expect("user edited");
    assert!(trust::revoke(&fixture.layout).unwrap());
    expect("user");
}

#[test]
fn a_project_tool_needs_trust_and_needs_it_again_to_get_more() {
    let fixture = Fixture::new();
    fixture.write("home/secrets.env", "KEY=value");
    fixture.project_tool("p", &running("echo \"1$KEY\"", ""));
    assert_has(
        fixture.call("p/run", ""),
        "not trusted; run `mcp-cli trust`",
    );
    fixture.trust();
    assert_eq!(fixture.call("p/run", ""), "1\n");

    for (more, asks) in [
        ("network: true", "use the network"),
        (
            "sandbox: {fs: {write: [../../../build]}}",
            "write @/project/build",
        ),
        ("sandbox: {fs: {read: [\"@/data\"]}}", "read @/data"),
        (
            "    state_file: @/count",
            "read and write the state file @/count",
        ),
        (
            "mcp: {server: s, command: cat}",
            "keep the MCP server `cat` running",
        ),
        ("env: [{name: KEY}]", "see the secret KEY"),
    ] {
        fixture.project_tool("p", &running("echo \"2$KEY\"", more));
        assert_has(
            fixture.call("p/run", ""),
            &fixture.expand(&format!("it now asks to {asks}")),
        );
        assert!(fixture.registry.catalog().tools.is_empty());
        assert!(!trust::TrustRequest::new(&fixture.layout).is_granted());
    }
    fixture.trust();
    assert_eq!(fixture.call("p/run", ""), "2value\n");
}

#[test]
fn a_granted_link_that_is_pointed_elsewhere_needs_trust_again() {
    let fixture = Fixture::new();
    let link = fixture.dir.join("project/data");
    fixture.project_tool(
        "p",
        &running("true", "sandbox: {fs: {read: [../../../data]}}"),
    );
    fixture.trust();
    assert_eq!(fixture.errors(), "");
    std::os::unix::fs::symlink(fixture.write("private/file", ""), link).unwrap();
    assert_has(
        fixture.errors(),
        &fixture.expand("it now asks to read @/private/file"),
    );
}

#[test]
fn a_project_tool_cannot_take_the_name_or_the_state_of_a_users() {
    let fixture = Fixture::with(&running("echo user", ""));
    fixture.project_tool("t", &running(r#"echo "$MCP_CLI_STATE""#, ""));
    fixture.trust();
    assert_eq!(fixture.call("t/run", ""), "user\n");
    assert_has(fixture.errors(), "one of your own tools has this name");
    fs::remove_dir_all(fixture.dir.join("home/tools/t")).unwrap();
    assert_has(fixture.call("t/run", ""), "/home/state/t@");
}

#[test]
fn trust_stored_in_format_one_still_opens() {
    let fixture = Fixture::new();
    fixture.project_tool("p", "network: true");
    fixture.write(
        "home/trust/project",
        r#"{"version": 1, "root": "", "tools": {"p": {"network": true}}}"#,
    );
    assert_eq!(fixture.errors(), "");
    fixture.write("home/trust/project", "");
    assert_has(fixture.errors(), "it now asks to use the network");
}
