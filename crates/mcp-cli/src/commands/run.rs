//! `mcp-cli run`, and `doctor`'s check of the sandbox.

use std::process::ExitCode;

use anyhow::Result;
use exec::{Level, Sandbox};
use protocol::methods::daemon::Status;
use protocol::methods::mcp::ExitStatus;
use protocol::tools::RunArguments;

use crate::check::Check;
use crate::project::Project;
use crate::project::print_reply;

/// The `timeout` program exits with this code too.
const TIMED_OUT: u8 = 124;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One word is a shell script; several are a program and its arguments
    #[arg(
        id = "cmd",
        value_name = "COMMAND",
        trailing_var_arg = true,
        required_unless_present = "job",
        conflicts_with = "job"
    )]
    command: Vec<String>,
    #[command(flatten)]
    tool: RunArguments,
}

pub(crate) fn run(project: &Project, Args { command, mut tool }: Args) -> Result<ExitCode> {
    let root = project.endpoint()?.root;
    let here = std::env::current_dir()
        .ok()
        .filter(|here| here.starts_with(&root) && *here != root);
    tool.cwd = tool
        .cwd
        .or(here.map(|here| vfs::RelPath::from_path(&here).to_string().into()));
    tool.cmd = Some(match command.as_slice() {
        [script] => script.clone(),
        words => Vec::from_iter(words.iter().map(|word| quote(word))).join(" "),
    });
    tool.wait.get_or_insert(u32::MAX.into());
    let reply = project.tool("run", &tool)?;
    let code = print_reply(&reply)?;
    Ok(reply
        .details
        .exit
        .filter(|_| !tool.kill)
        .map_or(code, exit_code))
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Returns the code that a shell would give for this status.
fn exit_code(exit: ExitStatus) -> ExitCode {
    let code = exit.code.or(exit.signal.map(|signal| signal + 128));
    let code = code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1);
    ExitCode::from(if exit.timed_out { TIMED_OUT } else { code })
}

/// Returns the lines for `doctor`. An error in `config.toml` has a line of its own.
pub(crate) fn checks(project: &Project, _status: Option<&Status>) -> Vec<Check> {
    let check = |sandbox: &Sandbox| match sandbox.check() {
        Ok(isolation) if isolation.limitations.is_empty() => Check::ok("sandbox", isolation),
        Ok(isolation) if isolation.level == Level::Partial => Check::warn(
            "sandbox",
            format!("{isolation}. {}", namespaces_remedy(isolation)),
        ),
        Ok(isolation) => Check::warn("sandbox", isolation),
        Err(error) => Check::fail("sandbox", error),
    };
    let Ok(sandbox) = project.sandbox() else {
        return Vec::new();
    };
    [check(&sandbox)]
        .into_iter()
        .chain(trial(&sandbox))
        .collect()
}

/// Tries the sandbox's promises. Linux without a guard is already known to break some.
fn trial(sandbox: &Sandbox) -> Option<Check> {
    const NAME: &str = "sandbox trial";
    const REMEDY: &str = "Please report this, with your system's version";
    let isolation = sandbox.isolation();
    if isolation.level == Level::Unconfined || !isolation.has_guard && cfg!(target_os = "linux") {
        return None;
    }
    let promises = match exec::try_promises(sandbox) {
        Ok(promises) => promises,
        Err(error) => return Some(Check::fail(NAME, format!("{error}. {REMEDY}"))),
    };
    let broken = Vec::from_iter(promises.iter().filter(|it| !it.is_kept).map(|it| it.text));
    Some(match broken.join("; or that it ") {
        list if list.is_empty() => Check::ok(NAME, format!("all {} promises held", promises.len())),
        list => Check::fail(
            NAME,
            format!("it is not true here that a command {list}. {REMEDY}"),
        ),
    })
}

/// Says how to get user namespaces, which give the rest of the sandbox.
fn namespaces_remedy(isolation: &exec::Isolation) -> String {
    let setting =
        |name: &str| std::fs::read_to_string(format!("/proc/sys/{name}")).unwrap_or_default();
    if isolation
        .reason
        .as_ref()
        .is_some_and(|it| it.contains("[sandbox]"))
    {
        "Remove `namespaces = false` from config.toml to allow user namespaces, and get the rest"
            .into()
    } else if setting("kernel/apparmor_restrict_unprivileged_userns").trim() == "1" {
        let folder = std::env::current_exe()
            .ok()
            .and_then(|it| Some(it.parent()?.to_owned()))
            .unwrap_or_default();
        let profile = format!(
            "abi <abi/4.0>, profile mcp-cli \"{}/mcp-cli{{,-daemon}}\" flags=(unconfined) {{ userns, }}",
            folder.display()
        );
        format!(
            "To allow user namespaces for mcp-cli alone, run `echo {} | sudo tee /etc/apparmor.d/mcp-cli && sudo apparmor_parser -r /etc/apparmor.d/mcp-cli && mcp-cli stop`",
            policy::shell_word(&profile)
        )
    } else if setting("user/max_user_namespaces").trim() == "0" {
        "To allow user namespaces, run `sudo sysctl user.max_user_namespaces=10000 && mcp-cli stop`"
            .into()
    } else {
        "Allow user namespaces to get the rest. In a container, that takes a seccomp profile which permits `unshare`".into()
    }
}
