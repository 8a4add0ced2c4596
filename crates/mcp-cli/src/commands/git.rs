//! `mcp-cli git`

use std::process::ExitCode;

use protocol::methods::daemon::Status;
use protocol::tools::{GitArguments, GitOp};

use crate::check::Check;
use crate::project::Project;

#[derive(clap::Args)]
#[command(mut_arg("limit", |flag| flag.short('n').help("For log: the number of commits")))]
pub(crate) struct Args {
    #[command(flatten)]
    tool: GitArguments,
    /// A revision, A..B or A...B. For status and blame, the path
    subject: Option<String>,
    /// The path, after a revision
    #[arg(value_name = "PATH", conflicts_with_all = ["last", "path"])]
    second: Option<String>,
    /// The path, after `--` as git takes it
    #[arg(last = true, value_name = "PATH", conflicts_with = "path")]
    last: Option<String>,
}

pub(crate) fn run(project: &Project, args: Args) -> anyhow::Result<ExitCode> {
    let mut tool = args.tool;
    tool.path = tool.path.or(args.last.map(Into::into));
    let folder = project.folder()?;
    // As for git, a word that names a file is a path.
    let names_file = |word: &str| {
        let file = word.split(['#', ':', '@']).next().unwrap_or_default();
        !file.is_empty() && folder.join(file).exists()
    };
    if let Some(second) = args.second {
        anyhow::ensure!(
            names_file(&second),
            "{second} is no path. Write two revisions as A..B, and a deleted file after --"
        );
        tool.path = Some(second.into());
    }
    if let Some(subject) = args.subject {
        let takes_path = tool.rev.is_some() || matches!(tool.op, GitOp::Status | GitOp::Blame);
        if tool.path.is_none() && (takes_path || names_file(&subject)) {
            tool.path = Some(subject.into());
        } else {
            anyhow::ensure!(
                tool.rev.replace(subject).is_none(),
                "the revision is given twice; give it as an argument or with --rev"
            );
        }
    }
    project.print_tool("git", tool)
}

/// Returns the lines for `doctor`. `status` is absent if the daemon does not answer.
pub(crate) fn checks(_project: &Project, status: Option<&Status>) -> Vec<Check> {
    Vec::from_iter(status.map(|status| Check::ok("git", backend(status))))
}

/// Returns the lines for `status`.
pub(crate) fn summary(status: &Status) -> Vec<String> {
    vec![format!("git: {}", backend(status))]
}

fn backend(status: &Status) -> String {
    let reason = status.git.reason.as_deref().unwrap_or_default();
    match status.git.backend.as_str() {
        "libgit2" => "libgit2, with the status kept warm".to_owned(),
        "git" => format!("the git program ({reason})"),
        _ => reason.to_owned(),
    }
}
