//! The files whose content no answer may hold.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{Rules, follow_links};

#[derive(Clone, Debug, thiserror::Error)]
#[error("the glob {glob:?} is not valid: {}", source.kind())]
pub struct BadPattern {
    glob: String,
    source: globset::Error,
}

#[derive(Debug)]
pub struct DenyList {
    root: PathBuf,
    state_dir: Option<PathBuf>,
    /// The state folder in the form in which `denies` is asked about it.
    state_path: Option<PathBuf>,
    denied: GlobSet,
    allowed: GlobSet,
    /// The list that this one adds to.
    base: Option<Arc<DenyList>>,
    serial: u64,
}

impl DenyList {
    pub(crate) fn new(root: &Path, rules: &Rules) -> Result<Self, BadPattern> {
        let state_dir = rules
            .state_dir
            .as_ref()
            .and_then(|dir| follow_links("/".into(), dir));
        let state_path = state_dir.as_ref().map(|dir| match dir.strip_prefix(root) {
            _ if root.starts_with(dir) => PathBuf::new(),
            inside => inside.unwrap_or(dir).to_owned(),
        });
        Ok(Self {
            root: root.to_owned(),
            state_dir,
            state_path,
            denied: compile(root, &rules.deny, &rules.project_deny)?,
            allowed: compile(root, &rules.allow, &[])?,
            base: None,
            serial: next_serial(),
        })
    }

    /// Makes a list that denies `patterns` too. The user's `allow` does not lift those.
    pub(crate) fn narrowing(base: Arc<Self>, patterns: &[String]) -> Result<Self, BadPattern> {
        Ok(Self {
            root: base.root.clone(),
            state_dir: base.state_dir.clone(),
            state_path: None,
            denied: compile(&base.root, &[], patterns)?,
            allowed: GlobSet::empty(),
            base: Some(base),
            serial: next_serial(),
        })
    }

    /// Whether a file of this name is denied. `path` is relative to the root, or absolute outside it.
    pub fn denies(&self, path: &Path) -> bool {
        if let Some(base) = &self.base {
            return base.denies(path) || self.matches(&self.denied, path);
        }
        let name = path
            .as_os_str()
            .as_bytes()
            .rsplit(|&byte| byte == b'/')
            .next();
        self.state_path
            .as_ref()
            .is_some_and(|state| path.starts_with(state))
            || (name.is_some_and(is_secret_name) || self.matches(&self.denied, path))
                && !self.matches(&self.allowed, path)
    }

    /// Whether an absolute path without links lies in mcp-cli's own state folder.
    pub fn is_own_state(&self, real: &Path) -> bool {
        self.state_dir
            .as_ref()
            .is_some_and(|dir| real.starts_with(dir))
    }

    /// Identifies this list. One that was made later has a higher number.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    fn matches(&self, set: &GlobSet, path: &Path) -> bool {
        !set.is_empty() && set.is_match(self.root.join(path))
    }
}

fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn is_secret_name(name: &[u8]) -> bool {
    match name {
        b".env" | b"id_rsa" | b"id_ecdsa" | b"id_ed25519" => true,
        b".env.example" | b".env.sample" | b".env.template" => false,
        _ => name.starts_with(b".env."),
    }
}

/// A bad pattern is an error in `strict`, and is taken literally in `lenient`.
fn compile(root: &Path, strict: &[String], lenient: &[String]) -> Result<GlobSet, BadPattern> {
    let mut set = GlobSetBuilder::new();
    for pattern in strict {
        add_pattern(&mut set, root, pattern)?;
    }
    for pattern in lenient {
        add_pattern(&mut set, root, pattern)
            .or_else(|_| add_pattern(&mut set, root, &globset::escape(pattern)))
            .ok();
    }
    set.build().map_err(bad_pattern("deny list"))
}

/// Patterns are Claude Code's: gitignore's, with `//` for the filesystem's root and `~/` for home.
fn add_pattern(set: &mut GlobSetBuilder, root: &Path, pattern: &str) -> Result<(), BadPattern> {
    let under = |base: &Path, rest: &str| {
        format!(
            "{}/{rest}",
            globset::escape(base.to_string_lossy().trim_end_matches('/'))
        )
    };
    let trimmed = pattern.trim().trim_end_matches('/');
    let absolute = if let Some(rest) = trimmed.strip_prefix("//") {
        format!("/{rest}")
    } else if let Some(rest) = trimmed.strip_prefix("~/") {
        under(&std::env::home_dir().unwrap_or_default(), rest)
    } else if trimmed.contains('/') {
        under(
            root,
            trimmed.trim_start_matches("./").trim_start_matches('/'),
        )
    } else {
        format!("**/{trimmed}")
    };
    // A bare name also covers a folder of that name, but not one above the root.
    let contents = if absolute.starts_with("**/") {
        under(root, &format!("{absolute}/**"))
    } else {
        format!("{absolute}/**")
    };
    for glob in [absolute, contents] {
        set.add(
            GlobBuilder::new(&glob)
                .literal_separator(true)
                .build()
                .map_err(bad_pattern(pattern))?,
        );
    }
    Ok(())
}

fn bad_pattern(glob: &str) -> impl Fn(globset::Error) -> BadPattern {
    move |source| BadPattern {
        glob: glob.to_owned(),
        source,
    }
}

/// Returns the `Read(...)` patterns under `permissions.deny` in a Claude Code settings file.
pub fn claude_read_rules(settings: &str) -> Vec<String> {
    let pattern = |rule: &str| {
        Some(
            rule.trim()
                .strip_prefix("Read(")?
                .strip_suffix(')')?
                .to_owned(),
        )
    };
    match serde_json::from_str::<serde_json::Value>(settings) {
        Ok(json) => {
            let rules = json["permissions"]["deny"].as_array().into_iter().flatten();
            rules.filter_map(|rule| pattern(rule.as_str()?)).collect()
        }
        // A typo must not lift the rules, so every one that follows the key counts.
        Err(_) => settings
            .split('"')
            .skip_while(|part| *part != "deny")
            .filter_map(pattern)
            .collect(),
    }
}
