//! The paths that must not change, because what they hold runs outside the sandbox or widens an
//! agent's permissions.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{Environment, follow_links};
use Binds::{Both, Commands, Edits};

/// What a protected path is kept from.
#[derive(Clone, Copy, PartialEq)]
enum Binds {
    Edits,
    Commands,
    Both,
}

const AGENT: &str = "it holds an agent's own settings; ask the user to change it";
const GIT_CONFIG: &str = "git runs it, or reads it as configuration; ask the user to change it";
const GIT_DATA: &str = "it is git's own data; use a git command";
const OURS: &str = "it configures mcp-cli; ask the user to change it";

/// The protected paths of a project, each with the reason that a refused edit gives.
///
/// A row binds commands at the root. It binds edits in any folder, and may then have one `*`.
const IN_PROJECT: &[(&str, Binds, &str)] = &[
    (".git", Edits, GIT_DATA),
    (".mcp-cli", Both, OURS),
    (".claude", Commands, AGENT),
    (".claude/settings.json", Both, AGENT),
    (".claude/settings.local.json", Both, AGENT),
    (".claude/settings*.json", Edits, AGENT),
    (".codex", Both, AGENT),
    (".codex/config.toml", Both, AGENT),
    (".mcp.json", Both, AGENT),
    (".cursor/hooks.json", Both, AGENT),
    (".cursor/mcp.json", Both, AGENT),
    (".gemini", Commands, AGENT),
    (".gemini/settings.json", Both, AGENT),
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
    let home = std::env::home_dir();
    let mut paths = Vec::new();
    for &(name, _, reason) in IN_HOME.iter().filter(|row| row.1 == binds || row.1 == Both) {
        let moved = MOVED_BY.iter().filter_map(|(variable, from, to)| {
            let folder = environment
                .variables()
                .get(*variable)
                .filter(|it| !it.is_empty())?;
            let rest = Path::new(name).strip_prefix(from).ok()?;
            Some(root.join(folder).join(to).join(rest).components().collect())
        });
        let places = home.iter().map(|home| home.join(name)).chain(moved);
        paths.extend(places.map(|path| (path, reason)));
    }
    paths
}

/// Lists what a command must not change. `git` holds the paths that git's configuration adds.
pub(crate) fn from_commands(
    root: &Path,
    environment: &Environment,
    git: Vec<PathBuf>,
    granted: &[PathBuf],
) -> Vec<PathBuf> {
    let is_writable = |path: &Path| {
        path != root && path.starts_with(root)
            || granted.iter().any(|grant| path.starts_with(grant))
    };
    let of_user = user_paths(root, environment, Commands)
        .into_iter()
        .map(|(path, _)| path);
    let of_user = of_user.filter(|path| {
        is_writable(path) || follow_links("/".into(), path).is_some_and(|real| is_writable(&real))
    });
    let of_project = IN_PROJECT
        .iter()
        .filter(|row| row.1 != Edits)
        .map(|row| root.join(row.0));
    let mut paths: Vec<_> = git.into_iter().chain(of_project).chain(of_user).collect();
    let lifted: Vec<_> = granted
        .iter()
        .filter(|grant| paths.contains(grant))
        .collect();
    paths.retain(|path| !lifted.iter().any(|grant| path.starts_with(grant)));
    paths
}

/// The paths that no edit may touch. Paths here are relative to the root.
pub struct EditProtection {
    /// The protected names at the root that are links, as `(target, name)` pairs.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// The user's and git's protected paths that lead into the root, each with its reason.
    resolved: Vec<(PathBuf, &'static str)>,
}

impl EditProtection {
    pub(crate) fn new(root: &Path, environment: &Environment, git: &[PathBuf]) -> Self {
        let inside_root = |path: &Path| {
            let real = follow_links("/".into(), path).filter(|real| real != root)?;
            Some(real.strip_prefix(root).ok()?.to_owned())
        };
        let names = IN_PROJECT
            .iter()
            .flat_map(|row| Path::new(row.0).ancestors());
        let links = names.filter(|name| root.join(name).is_symlink());
        let absolute = git.iter().map(|path| (path.clone(), GIT_CONFIG));
        let absolute = absolute.chain(user_paths(root, environment, Edits));
        Self {
            aliases: links
                .filter_map(|name| Some((inside_root(&root.join(name))?, name.into())))
                .collect(),
            resolved: absolute
                .filter_map(|(path, reason)| Some((inside_root(&path)?, reason)))
                .collect(),
        }
    }

    /// Says why `path` is protected, under its own name or under one that leads to it.
    pub fn reason(&self, path: &Path) -> Option<&'static str> {
        let aliased = self
            .aliases
            .iter()
            .filter_map(|(target, name)| Some(name.join(path.strip_prefix(target).ok()?)));
        let resolved = self
            .resolved
            .iter()
            .find(|(protected, _)| path.starts_with(protected));
        aliased
            .chain([path.into()])
            .find_map(|path| reason_by_name(&path))
            .or(resolved.map(|(_, reason)| *reason))
    }
}

/// Names are compared without case, since some filesystems ignore it.
fn reason_by_name(path: &Path) -> Option<&'static str> {
    let names: Vec<_> = path
        .iter()
        .map(|name| name.as_bytes().to_ascii_lowercase())
        .collect();
    let matches = |(name, pattern): (&Vec<u8>, &str)| match pattern.split_once('*') {
        Some((head, tail)) => name.starts_with(head.as_bytes()) && name.ends_with(tail.as_bytes()),
        None => name == pattern.as_bytes(),
    };
    let contains = |pattern: &str| {
        let mut runs = names.windows(pattern.split('/').count());
        runs.any(|run| run.iter().zip(pattern.split('/')).all(matches))
    };
    let row = IN_PROJECT
        .iter()
        .find(|row| row.1 != Commands && contains(row.0));
    row.map(|row| row.2)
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
