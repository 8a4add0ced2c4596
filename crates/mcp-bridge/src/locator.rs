//! Works out where the agent that makes a call is.
//!
//! The first of these that is known decides: `--root`, the hook's folder, the client's first root,
//! and the folder that the bridge was started in.

use std::path::{Path, PathBuf};

use protocol::methods::mcp::{CallContext, Client};
use protocol::{Error, Kind};

use crate::claude_flags;
use crate::hook::HookCaller;

/// A call's project, and the rest of what its daemon must know of the caller.
pub(crate) struct Whereabouts {
    pub root: PathBuf,
    pub context: CallContext,
}

pub(crate) struct Locator {
    /// The project that the bridge was started for.
    pub root: PathBuf,
    /// Whether the user named that project, so that nothing moves it.
    pub is_pinned: bool,
    launch: PathBuf,
    claude_settings: Vec<String>,
}

impl Locator {
    pub fn new(root: PathBuf, is_pinned: bool) -> Self {
        let launch = std::env::current_dir().unwrap_or_else(|_| root.clone());
        Self {
            claude_settings: claude_flags::settings(&launch),
            root,
            is_pinned,
            launch,
        }
    }

    /// Editors start their servers in `/` or in the home folder, which is no project.
    pub fn has_project(&self) -> bool {
        self.is_pinned || !worktree::is_too_broad(&self.root)
    }

    pub fn locate(
        &self,
        client: Client,
        roots: &[PathBuf],
        hook: Option<HookCaller>,
    ) -> Result<Whereabouts, Error> {
        let session = if self.is_pinned {
            &self.root
        } else {
            roots.first().unwrap_or(&self.launch)
        };
        let (root, folder) = match hook.as_ref().and_then(|it| it.cwd.as_ref()) {
            _ if self.is_pinned => (self.root.clone(), self.root.clone()),
            Some(claimed) => check_claim(claimed, session, roots)?,
            None => place_of(session)?,
        };
        let launch = if worktree::is_too_broad(&self.launch) {
            session
        } else {
            &self.launch
        };
        let context = CallContext {
            folder: Some(text(&folder)),
            launch_folder: Some(text(launch)),
            read_roots: roots.iter().map(|it| text(it)).collect(),
            client: Some(client),
            agent: hook.map(|it| it.agent()),
            settings: if client == Client::ClaudeCode {
                self.claude_settings.clone()
            } else {
                Vec::new()
            },
            ..CallContext::default()
        };
        Ok(Whereabouts { root, context })
    }
}

/// Quotes a path as git does, so that a name that is not UTF-8 survives JSON.
fn text(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let quoted = || {
        format!(
            "\"{}\"",
            String::from_iter(bytes.map(|byte| format!("\\{byte:03o}")))
        )
    };
    path.to_str().map_or_else(quoted, str::to_owned)
}

/// Returns the project that holds a folder, and the folder, whose links must be resolved already.
fn place_of(folder: &Path) -> Result<(PathBuf, PathBuf), Error> {
    // A folder that has a `.git` exists, which saves most calls a `stat`.
    let top = worktree::top(folder);
    if top != Some(folder) && !folder.is_dir() {
        let message = format!(
            "your folder {} no longer exists. Nothing was done; move to one that does",
            folder.display()
        );
        return Err(Error::new(Kind::NotFound, message));
    }
    let project = top.filter(|top| !worktree::is_too_broad(top));
    Ok((project.unwrap_or(folder).to_owned(), folder.to_owned()))
}

/// Accepts the hook's folder only in a worktree of the session's repository, or in its project.
fn check_claim(
    claimed: &Path,
    session: &Path,
    roots: &[PathBuf],
) -> Result<(PathBuf, PathBuf), Error> {
    let claimed = session.join(claimed);
    let ((project, session), (_, folder)) = (
        place_of(session)?,
        place_of(&claimed.canonicalize().unwrap_or(claimed))?,
    );
    let repository = worktree::main_git_dir(&project);
    let is_ours = |top: &&Path| {
        *top == project || repository.is_some() && worktree::main_git_dir(top) == repository
    };
    match folder.ancestors().find(is_ours) {
        Some(top) => Ok((top.to_owned(), folder.clone())),
        // The agent's own shell has gone into a folder that was added for reading.
        None if roots.iter().any(|root| folder.starts_with(root)) => Ok((project, session)),
        None => {
            let (folder, project) = (folder.display(), project.display());
            let message = format!(
                "{folder} is in no worktree of {project}, so this call cannot act there. Nothing was done; go back to the project"
            );
            Err(Error::new(Kind::OutsideRoot, message))
        }
    }
}
