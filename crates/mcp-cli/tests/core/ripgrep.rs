//! What the real `rg` says.

use testkit::{Output, Project};

fn run(project: &Project, arguments: &[&str]) -> String {
    let mut command = project.command("rg");
    let output = Output::of(
        command
            .args(["--hidden", "--glob", "!.git", "--no-messages"])
            .args(arguments)
            .arg("."),
        b"",
    );
    assert!(output.stderr.is_empty(), "{output:?}");
    output.stdout
}

pub fn files(project: &Project, arguments: &[&str]) -> Vec<String> {
    let mut files: Vec<_> = run(project, &[&["--files"], arguments].concat())
        .lines()
        .map(|path| path[2..].to_owned())
        .collect();
    files.sort();
    files
}

/// `path:line:text`, by path and then line.
pub fn hits(project: &Project, arguments: &[&str]) -> Vec<String> {
    let output = run(project, &[&["--crlf", "-n"], arguments].concat());
    let mut hits: Vec<_> = output.lines().map(|hit| hit[2..].to_owned()).collect();
    hits.sort_by(|a, b| a.split(':').next().cmp(&b.split(':').next()));
    hits
}
