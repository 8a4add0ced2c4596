//! `mcp-cli git`

use std::process::ExitCode;

use protocol::methods::daemon::Status;
use serde_json::json;

use crate::Project;
use crate::check::Check;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_parser = ["status", "diff", "log", "show", "blame"], default_value = "status")]
    op: String,
    /// A revision, A..B or A...B. For status and blame, the path
    subject: Option<String>,
    /// The path, after a revision
    #[arg(value_name = "PATH", conflicts_with_all = ["last", "path"])]
    second: Option<String>,
    /// The path, after `--` as git takes it
    #[arg(last = true, value_name = "PATH", conflicts_with = "path")]
    last: Option<String>,
    /// A revision, A..B or A...B
    #[arg(long)]
    rev: Option<String>,
    /// From the root: a folder, a.rs, a.rs:10-40 or a.rs#symbol
    #[arg(long)]
    path: Option<String>,
    /// For log: the commits that add or remove this text
    #[arg(long, short = 'S', allow_hyphen_values = true)]
    find: Option<String>,
    /// For diff: compare the index in place of the worktree
    #[arg(long, visible_alias = "cached")]
    staged: bool,
    /// For log: the number of commits
    #[arg(long, short = 'n')]
    limit: Option<usize>,
    /// The budget, in tokens
    #[arg(long)]
    max: Option<usize>,
    /// Leave out this many entries of a list
    #[arg(long)]
    skip: Option<usize>,
}

pub(crate) fn run(project: &Project, args: Args) -> anyhow::Result<ExitCode> {
    let (mut rev, mut path) = (args.rev, args.path.or(args.last));
    let root = project.endpoint()?.root;
    // As for git, a word that names a file is a path.
    let names_file = |word: &str| {
        let file = word.split(['#', ':', '@']).next().unwrap_or_default();
        !file.is_empty() && root.join(file).exists()
    };
    if let Some(second) = args.second {
        anyhow::ensure!(
            names_file(&second),
            "{second} is no path. Write two revisions as A..B, and a deleted file after --"
        );
        path = Some(second);
    }
    if let Some(subject) = args.subject {
        let is_path = path.is_none()
            && (names_file(&subject)
                || rev.is_some()
                || matches!(args.op.as_str(), "status" | "blame"));
        let earlier = if is_path { &mut path } else { &mut rev }.replace(subject);
        anyhow::ensure!(
            earlier.is_none(),
            "the revision is given twice; give it as an argument or with --rev"
        );
    }
    let arguments = json!({
        "op": args.op, "rev": rev, "path": path, "find": args.find, "staged": args.staged,
        "limit": args.limit, "max": args.max, "skip": args.skip,
    });
    project.print_tool("git", arguments)
}

/// Lines for `doctor`. `status` is absent if the daemon does not answer.
pub(crate) fn checks(_project: &Project, status: Option<&Status>) -> Vec<Check> {
    status
        .and_then(backend)
        .map(|backend| Check::ok("git", backend))
        .into_iter()
        .collect()
}

/// Lines for `status`, from what a daemon said.
pub(crate) fn summary(status: &Status) -> Vec<String> {
    backend(status)
        .map(|backend| format!("git: {backend}"))
        .into_iter()
        .collect()
}

fn backend(status: &Status) -> Option<String> {
    let reason = status.git.reason.as_deref().unwrap_or_default();
    Some(match status.git.backend.as_str() {
        "libgit2" => "libgit2, with the status kept warm".to_owned(),
        "git" => format!("the git program ({reason})"),
        _ => reason.to_owned(),
    })
}
