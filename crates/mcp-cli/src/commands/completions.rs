//! `mcp-cli completions`: clap's scripts, with what they get wrong put right.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

const PROGRAM: &str = "mcp-cli";

pub(crate) fn run(mut cli: Command, shell: Shell) -> Result<ExitCode> {
    let script = match shell {
        Shell::Bash => bash(&mut cli),
        Shell::Fish => fish(&mut cli),
        _ => generate(shell, &mut cli, PROGRAM),
    };
    std::io::stdout().write_all(script.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn generate(shell: Shell, cli: &mut Command, name: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, cli, name, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// clap takes a hyphen in the program's name for the start of a subcommand, and then completes
/// nothing after the first word. So the script is made for another name, and bound to ours.
fn bash(cli: &mut Command) -> String {
    generate(Shell::Bash, cli, "mcp_cli").replace(" mcp_cli\n", &format!(" {PROGRAM}\n"))
}

/// clap leaves out the values of positional arguments, such as the operations of `git`.
fn fish(cli: &mut Command) -> String {
    let mut script = generate(Shell::Fish, cli, PROGRAM);
    for command in cli.get_subcommands() {
        let first = command.get_positionals().next();
        let values = first.map(|it| it.get_possible_values()).unwrap_or_default();
        let shown = values.iter().filter(|value| !value.is_hide_set());
        let words = Vec::from_iter(shown.map(|value| value.get_name())).join(" ");
        if !words.is_empty() {
            let name = command.get_name();
            script += &format!(
                "complete -c {PROGRAM} -f -a \"{words}\" -n \"__fish_mcp_cli_using_subcommand {name}; \
                 and not __fish_seen_subcommand_from {words}\"\n"
            );
        }
    }
    script
}
