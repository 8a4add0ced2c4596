//! Every file that `install` writes is kept from commands and edits.

use std::fs;
use std::path::{Path, PathBuf};

use testkit::{Output, Project};

/// These move the agents' folders, here into the project, as a `.envrc` or a CI job may.
const FOLDER_VARIABLES: [&str; 4] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "XDG_CONFIG_HOME",
];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn check_protection(variables: &[&str]) {
    let project = Project::new();
    let cli = |arguments: &[&str]| {
        let mut command = project.cli_command();
        for name in variables {
            command.env(name, project.path(name.to_lowercase()));
        }
        Output::of(command.args(arguments), b"")
    };
    let mut expected = 0;
    for agent in &install::AGENTS {
        cli(&["install", "--prefer-mcp", "--target", agent.id]).ok();
        expected += 1;
        if agent.has_scope(install::Scope::Project) {
            cli(&[
                "install",
                "--prefer-mcp",
                "--target",
                agent.id,
                "--scope",
                "project",
            ])
            .ok();
            expected += 1;
        }
    }
    let written = [files_under(&project.home), files_under(&project.root)].concat();
    assert!(written.len() >= expected, "{written:?}");

    project.configure("[sandbox]\nwrite = [\"~\"]");
    let control = cli(&["run", "echo free > ~/control"]).ok();
    assert_eq!(project.read(project.home.join("control")), "free\n");
    let has_mounts = !control.contains("this machine gives");
    for file in written {
        let (name, before) = (file.to_str().unwrap(), project.read(&file));
        let edit = cli(&["edit", name, "--new", "changed"]);
        assert_eq!(edit.code, Some(1), "{name}: {edit:?}");
        assert_eq!(project.read(&file), before, "{name}");
        let run = cli(&["run", &format!("echo changed >> '{name}'")]);
        if has_mounts {
            assert_eq!(project.read(&file), before, "{name}: {run:?}");
        } else {
            assert!(
                run.stdout.contains("created or changed meanwhile"),
                "{name}: {run:?}"
            );
        }
    }
}

#[test]
fn every_file_that_install_writes_is_protected() {
    check_protection(&[]);
}

#[test]
fn so_is_each_one_whose_folder_a_variable_has_moved() {
    check_protection(&FOLDER_VARIABLES);
}
