//! The paths that must not change, because what they hold runs outside the sandbox or widens an
//! agent's permissions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::git::GitPaths;
use crate::{DenyList, Environment, fold, follow_links, prompts, wildcard_match};
use Binds::{Both, Code, Commands, Edits};

/// What a protected path is kept from.
#[derive(Clone, Copy, PartialEq)]
enum Binds {
    Edits,
    Commands,
    Both,
    /// Edits may change the prose there, but nothing that runs.
    Code,
}

const AGENT: &str = "it holds an agent's own settings; ask the user to change it";
const GIT_CONFIG: &str = "git runs it, or reads it as configuration; ask the user to change it";
const RUNS: &str = "an agent runs what it holds, outside the sandbox; ask the user to change it";
const GIT_DATA: &str = "it is git's own data; use a git command";
const OURS: &str = "it configures mcp-cli; ask the user to change it";

/// The protected paths of a project, each with the reason that a refused edit gives.
///
/// A row binds commands at the root and in the agent's folders. It binds edits in any folder, and
/// may then have one `*`.
const IN_PROJECT: &[(&str, Binds, &str)] = &[
    (".git", Edits, GIT_DATA),
    (".mcp-cli", Both, OURS),
    (".claude", Commands, AGENT),
    (".claude/settings.json", Both, AGENT),
    (".claude/settings.local.json", Both, AGENT),
    (".claude/settings*.json", Edits, AGENT),
    (".claude/hooks", Edits, RUNS),
    (".claude/agents", Code, RUNS),
    (".claude/commands", Code, RUNS),
    (".claude/skills", Code, RUNS),
    (".codex", Both, AGENT),
    (".codex/config.toml", Both, AGENT),
    (".mcp.json", Both, AGENT),
    (".cursor/hooks.json", Both, AGENT),
    (".cursor/mcp.json", Both, AGENT),
    (".gemini", Commands, AGENT),
    (".gemini/settings.json", Both, AGENT),
    (".gemini/agents", Edits, RUNS),
    (".gemini/commands", Edits, RUNS),
    (".github/hooks", Both, RUNS),
    (".opencode", Commands, RUNS),
    (".opencode", Code, RUNS),
    (".opencode/command*", Edits, RUNS),
    (".windsurf/hooks.json", Both, RUNS),
    (".vscode/mcp.json", Both, AGENT),
    (".zed/settings.json", Both, AGENT),
    ("opencode.json", Both, AGENT),
    ("opencode.jsonc", Both, AGENT),
    ("opencode.json*", Edits, AGENT),
];

/// The user's own protected paths. They matter where the project or a grant covers them.
///
/// A file has a row beside its folder's, because it may be a link that leads elsewhere.
const IN_HOME: &[(&str, Binds, &str)] = &[
    (".claude", Commands, AGENT),
    (".claude/settings.json", Both, AGENT),
    (".claude.json", Both, AGENT),
    (".codeium/windsurf/mcp_config.json", Both, AGENT),
    (".codex", Both, AGENT),
    (".codex/config.toml", Both, AGENT),
    (".config/Code/User/mcp.json", Both, AGENT),
    (".config/git", Both, GIT_CONFIG),
    (".config/opencode", Both, AGENT),
    (".config/opencode/opencode.json", Both, AGENT),
    (".config/opencode/opencode.jsonc", Both, AGENT),
    (".config/zed/settings.json", Both, AGENT),
    (".cursor", Both, AGENT),
    (".cursor/mcp.json", Both, AGENT),
    (".gemini", Commands, AGENT),
    (".gemini/policies", Both, AGENT),
    (".gemini/policies/mcp-cli.toml", Both, AGENT),
    (".gemini/settings.json", Both, AGENT),
    (".gitconfig", Both, GIT_CONFIG),
    (
        "Library/Application Support/Code/User/mcp.json",
        Both,
        AGENT,
    ),
];

/// Each variable moves the rows of [`IN_HOME`] that start with the second name to the third name,
/// in the folder that the variable gives.
const MOVED_BY: &[(&str, &str, &str)] = &[
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CODEX_HOME", ".codex", ""),
    ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    ("XDG_CONFIG_HOME", ".config", ""),
];

/// Lists the rows of [`IN_HOME`] that bind `binds`, at their default places and where moved to.
fn user_paths(
    root: &Path,
    environment: &Environment,
    binds: Binds,
) -> Vec<(PathBuf, &'static str)> {
    let home = environment.home();
    let mut paths = Vec::new();
    for &(name, _, reason) in IN_HOME.iter().filter(|row| row.1 == binds || row.1 == Both) {
        let moved = MOVED_BY.iter().filter_map(|(variable, from, to)| {
            let folder = environment.path(variable)?;
            let rest = Path::new(name).strip_prefix(from).ok()?;
            Some(root.join(folder).join(to).join(rest).components().collect())
        });
        let places = home.iter().map(|home| home.join(name)).chain(moved);
        paths.extend(places.map(|path| (path, reason)));
    }
    paths
}

/// Lists what a command must not change. `denied` holds the paths that `Edit(…)` rules add.
pub(crate) fn from_commands(
    root: &Path,
    agent_folders: &[PathBuf],
    environment: &Environment,
    git: GitPaths,
    denied: &[PathBuf],
    granted: &[PathBuf],
) -> Vec<PathBuf> {
    let is_writable = |path: &Path| {
        path != root && path.starts_with(root)
            || granted.iter().any(|grant| path.starts_with(grant))
    };
    let of_user = user_paths(root, environment, Commands)
        .into_iter()
        .map(|(path, _)| path)
        .chain(git.of_user);
    let of_user = of_user.filter(|path| {
        is_writable(path) || follow_links("/".into(), path).is_some_and(|real| is_writable(&real))
    });
    let of_project = IN_PROJECT
        .iter()
        .filter(|row| matches!(row.1, Commands | Both));
    let names = of_project.map(|row| Path::new(row.0));
    let folders = std::iter::once(root).chain(agent_folders.iter().map(PathBuf::as_path));
    let of_project = folders.flat_map(|folder| fold::spellings(folder, names.clone()));
    let mut paths: Vec<_> = git
        .of_repository
        .into_iter()
        .chain(of_project)
        .chain(of_user)
        .collect();
    let lifted: Vec<_> = granted
        .iter()
        .filter(|grant| paths.contains(grant))
        .collect();
    paths.retain(|path| !lifted.iter().any(|grant| path.starts_with(grant)));
    paths.extend(
        denied
            .iter()
            .filter(|path| *path == root || is_writable(path))
            .cloned(),
    );
    paths
}

/// The paths that no edit may touch. Paths here are folded, and relative to the root.
pub struct EditProtection {
    /// The protected names that are links, as `(target, name)` pairs.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// The user's and git's protected paths that lead into the root, each with its reason.
    resolved: Vec<(PathBuf, &'static str)>,
    denied: Option<Arc<DenyList>>,
}

impl EditProtection {
    pub(crate) fn new(
        root: &Path,
        environment: &Environment,
        denied: Option<Arc<DenyList>>,
    ) -> Self {
        let inside_root = |path: &Path| {
            let real = follow_links("/".into(), path).filter(|real| real != root)?;
            Some(fold::path(real.strip_prefix(root).ok()?))
        };
        // One skill is often a link to a folder that several agents share.
        let prompt_folders = IN_PROJECT
            .iter()
            .filter(|row| row.1 == Code)
            .flat_map(|row| root.join(row.0).read_dir());
        let prompts = prompt_folders.flatten().flatten().map(|entry| entry.path());
        let names = IN_PROJECT
            .iter()
            .flat_map(|row| Path::new(row.0).ancestors());
        let links = names
            .map(|name| root.join(name))
            .chain(prompts)
            .filter(|it| it.is_symlink());
        let alias = |link: PathBuf| {
            Some((
                inside_root(&link)?,
                fold::path(link.strip_prefix(root).ok()?),
            ))
        };
        let git = GitPaths::of(root, environment);
        let absolute = git
            .of_repository
            .into_iter()
            .chain(git.of_user)
            .map(|path| (path, GIT_CONFIG));
        let absolute = absolute.chain(user_paths(root, environment, Edits));
        Self {
            aliases: links.filter_map(alias).collect(),
            resolved: absolute
                .filter_map(|(path, reason)| Some((inside_root(&path)?, reason)))
                .collect(),
            denied,
        }
    }

    /// Says why `path` is protected, under its own name or under one that leads to it.
    pub fn reason(&self, path: &Path) -> Option<String> {
        if let Some(rule) = self.denied.as_ref().and_then(|it| it.rule_for(path)) {
            return Some(format!(
                "{rule} denies that. Only the user can change the rule"
            ));
        }
        let path = fold::path(path);
        let resolved = self
            .resolved
            .iter()
            .find(|(protected, _)| path.starts_with(protected));
        let listed = self
            .names(&path)
            .find_map(|name| row_reason(&name, &[Edits, Both]));
        listed
            .or(resolved.map(|(_, reason)| *reason))
            .map(str::to_owned)
    }

    /// Says why no edit may make `content` the content of `path`, or replace it there.
    pub fn reason_for_content(&self, path: &Path, content: &[u8]) -> Option<String> {
        let path = fold::path(path);
        let reason = self
            .names(&path)
            .find_map(|name| row_reason(&name, &[Code]))?;
        prompts::may_run_code(&path, content).then(|| reason.to_owned())
    }

    fn names<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        let aliased = self
            .aliases
            .iter()
            .filter_map(|(target, name)| Some(name.join(path.strip_prefix(target).ok()?)));
        aliased.chain([path.into()])
    }
}

fn row_reason(folded: &Path, binds: &[Binds]) -> Option<&'static str> {
    let names: Vec<_> = folded.iter().map(|name| name.to_string_lossy()).collect();
    let contains = |pattern: &str| {
        let mut runs = names.windows(pattern.split('/').count());
        runs.any(|run| {
            run.iter()
                .zip(pattern.split('/'))
                .all(|(name, pattern)| wildcard_match(pattern, name))
        })
    };
    IN_PROJECT
        .iter()
        .find(|row| binds.contains(&row.1) && contains(row.0))
        .map(|row| row.2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_protected_path() {
        let manual = include_str!("../../../doc/security.md");
        for (title, binds) in [
            ("Edits and commands", Both),
            ("Commands", Commands),
            ("Edits", Edits),
            ("Edits of code", Code),
        ] {
            let cell = |rows: &[(&str, Binds, &str)]| {
                let names = rows
                    .iter()
                    .filter(|row| row.1 == binds)
                    .map(|row| format!(" `{}`", row.0));
                names.collect::<Vec<_>>().join(",")
            };
            let row = format!("| {title} |{} |{} |\n", cell(IN_PROJECT), cell(IN_HOME));
            assert!(manual.contains(&row), "doc/security.md lacks:\n{row}");
        }
    }
}
