//! The paths that no edit may touch, because what they hold runs unconfined
//! or widens an agent's permissions.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use vfs::{RelPath, Vfs};

const SETTINGS: &str = "it holds an agent's own settings; ask the user to change it";

/// In any folder, with all that lies beneath. One `*` may stand in the last name.
const PROTECTED: &[(&str, &str)] = &[
    (".git", "it is git's own data; use a git command"),
    (
        ".mcp-cli",
        "it configures mcp-cli; ask the user to change it",
    ),
    (".claude/settings*.json", SETTINGS),
    (".codex", SETTINGS),
    (".mcp.json", SETTINGS),
    (".cursor/hooks.json", SETTINGS),
    (".cursor/mcp.json", SETTINGS),
    (".gemini/settings.json", SETTINGS),
    (".vscode/mcp.json", SETTINGS),
    (".zed/settings.json", SETTINGS),
    ("opencode.json*", SETTINGS),
];

pub(crate) struct Protected {
    /// Protected names at the root that are links: where each leads, and the name.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// Relative to the root.
    named_by_git: Vec<PathBuf>,
}

impl Protected {
    pub fn new(vfs: &Vfs, further: &[PathBuf]) -> Self {
        let root = vfs.root();
        let inside = |path: &PathBuf| {
            let real = RelPath::within(root, &vfs.resolve_path(path).ok()?.real);
            (!real.is_root() && !real.is_outside_root()).then(|| real.as_path().to_owned())
        };
        let listed = PROTECTED
            .iter()
            .flat_map(|(pattern, _)| Path::new(pattern).ancestors());
        let names = listed.chain(
            [
                ".claude/settings.json",
                ".claude/settings.local.json",
                "opencode.json",
            ]
            .map(Path::new),
        );
        let alias = |name: &Path| {
            let link = Some(root.join(name)).filter(|link| link.is_symlink())?;
            Some((
                link.canonicalize().ok()?.strip_prefix(root).ok()?.into(),
                name.into(),
            ))
        };
        Protected {
            aliases: names.filter_map(alias).collect(),
            named_by_git: further.iter().filter_map(inside).collect(),
        }
    }

    /// Why `path` is protected, under its own name or one that leads to it.
    pub fn reason(&self, path: &RelPath) -> Option<&'static str> {
        let aliased = self.aliases.iter().filter_map(|(target, name)| {
            Some(name.join(path.as_path().strip_prefix(target).ok()?))
        });
        aliased
            .chain([path.as_path().into()])
            .find_map(|path| by_name(&path))
            .or_else(|| {
                let named = self
                    .named_by_git
                    .iter()
                    .any(|named| path.as_path().starts_with(named));
                named.then_some(
                    "git runs it, or reads it as configuration; ask the user to change it",
                )
            })
    }
}

/// Case is ignored, since some filesystems do.
fn by_name(path: &Path) -> Option<&'static str> {
    let names: Vec<_> = path
        .iter()
        .map(|name| name.as_bytes().to_ascii_lowercase())
        .collect();
    let fits = |(name, pattern): (&Vec<u8>, &str)| match pattern.split_once('*') {
        Some((head, tail)) => name.starts_with(head.as_bytes()) && name.ends_with(tail.as_bytes()),
        None => name == pattern.as_bytes(),
    };
    let holds = |pattern: &str| {
        names
            .windows(pattern.split('/').count())
            .any(|run| run.iter().zip(pattern.split('/')).all(fits))
    };
    PROTECTED
        .iter()
        .find(|(pattern, _)| holds(pattern))
        .map(|(_, reason)| *reason)
}
