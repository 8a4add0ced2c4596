//! Code is parsed before an agent asks about it.

use testkit::{Project, Rpc, json};

const SECRET: &str = "k9Qm2xLw7Zp4Rt8Vb3Nc";

/// Returns a module of about 100 kB, whose one function calls `callee`.
fn module(name: &str, callee: &str) -> String {
    let comment = format!("# {}\n", "padding ".repeat(10)).repeat(1200);
    format!("import os\n{comment}def {name}():\n    key = '{SECRET}'\n    return {callee}(key)\n")
}

fn project() -> Project {
    let project = Project::new();
    project.write(".env", format!("API_KEY={SECRET}\n"));
    for name in ["a", "b", "c"] {
        project.write(format!("{name}.py"), module(name, "target"));
    }
    project
}

fn parsed_on_demand(rpc: &mut Rpc) -> u64 {
    let status = rpc.call("daemon.status", json!({}));
    status["outlines"]["parsed"].as_u64().unwrap()
}

#[test]
fn a_first_search_parses_nothing_and_neither_does_one_after_a_change() {
    let project = project();
    let mut agent = project.agent("a");
    project.wait_until_parsed();
    let found = agent.tool("grep", json!({"pattern": "target"})).ok();
    assert!(found.contains("==> c.py:1202-1204 #c"), "{found}");
    assert!(!found.contains(SECRET), "{found}");
    assert_eq!(parsed_on_demand(&mut agent), 0);

    project.write("b.py", module("renamed", "other"));
    agent.tool("grep", json!({"pattern": "nowhere"})).ok();
    project.wait_until_parsed();
    let found = agent.tool("grep", json!({"pattern": "other"})).ok();
    assert!(found.contains("#renamed"), "{found}");
    assert_eq!(parsed_on_demand(&mut agent), 0);
}

#[test]
fn without_an_agent_files_are_parsed_on_demand() {
    let project = project();
    project.cli(&["grep", "nowhere"]);
    project.wait_until_parsed();
    project.cli(&["grep", "target"]).ok();
    assert_eq!(parsed_on_demand(&mut project.rpc()), 3);
}

#[test]
fn a_secret_of_the_agents_environment_never_reaches_the_cache() {
    let project = Project::new();
    for name in ["a", "b", "c"] {
        project.write(
            format!("{name}.py"),
            format!("import {SECRET}\n{}", module(name, "f")),
        );
    }
    let mut agent = project.rpc();
    agent.call(
        "session.open",
        json!({"id": "a", "env": {"API_TOKEN": SECRET}}),
    );
    project.wait_until_parsed();
    let cache = project.project_state().join("../../cache/syntax");
    let list = |folder: std::path::PathBuf| folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let entries = Vec::from_iter(
        list(cache)
            .flat_map(list)
            .map(|it| std::fs::read(it).unwrap()),
    );
    assert_eq!(entries.len(), 9);
    assert!(!String::from_utf8_lossy(&entries.concat()).contains(SECRET));
}

#[test]
fn a_pass_that_meets_broken_settings_is_made_again_later() {
    let project = project();
    let mut agent = project.agent("a");
    project.wait_until_parsed();
    project.write("b.py", module("renamed", "other"));
    agent.tool("grep", json!({"pattern": "nowhere"})).ok();
    // The pass that this call has started waits a moment before it reads the settings.
    project.configure("broken = [");
    std::thread::sleep(std::time::Duration::from_millis(300));

    project.configure("");
    project.wait_until_parsed();
    agent.tool("grep", json!({"pattern": "nowhere"})).ok();
    project.wait_until_parsed();
    agent.tool("grep", json!({"pattern": "other"})).ok();
    assert_eq!(parsed_on_demand(&mut agent), 0);
}

#[test]
fn an_edit_of_a_large_file_parses_only_its_surroundings() {
    let function = |n| format!("def f{n}(a):\n    return a + {n}\n");
    let project = Project::with_files(&[("a.py", &String::from_iter((0..200).map(function)))]);
    let mut agent = project.agent("a");
    agent.tool("read", json!({"targets": ["a.py#f100"]})).ok();
    let parsed = parsed_on_demand(&mut agent);
    let mut replace = |old: &str, new: &str| {
        let edits = json!([{"path": "a.py", "old": old, "new": new}]);
        agent.tool("edit", json!({"edits": edits})).ok()
    };
    replace("a + 100", "a\ndef added():\n    pass");
    assert!(replace("a + 150", "(a").contains("a.py:304 "));
    replace("(a\n", "a\n");
    let read = agent.tool("read", json!({"targets": ["a.py#f199"]})).ok();
    assert!(read.contains("a.py:401-402"), "{read}");
    // Only the broken text, and the one that mends it, are parsed whole.
    assert!(parsed_on_demand(&mut agent) <= parsed + 2);
}
