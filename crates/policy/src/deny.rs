//! The files whose content no answer may hold.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::path_rules::PathRules;
use crate::secret_files::is_denied_by_default;
use crate::{Area, Environment, Rules, fold, follow_links};

#[derive(Clone, Debug, thiserror::Error)]
#[error("the glob {glob:?} is not valid: {}", source.kind())]
pub struct BadPattern {
    glob: String,
    source: globset::Error,
}

/// A set of paths that is denied. Every path and pattern in it is folded.
#[derive(Debug, Default)]
pub struct DenyList {
    root: PathBuf,
    state_dir: Option<PathBuf>,
    /// The user's `deny` and `allow`. A list without them lacks the built-in names too.
    configured: Option<(GlobSet, GlobSet)>,
    claude: PathRules,
    /// The places outside the root that the user's `deny` can match.
    configured_areas: Vec<Area>,
    /// The list that this one adds to.
    base: Option<Arc<DenyList>>,
    serial: u64,
}

impl DenyList {
    /// Makes the list that binds every caller.
    pub(crate) fn new(root: &Path, rules: &Rules) -> Result<Self, BadPattern> {
        let state_dir = rules
            .state_dir
            .as_ref()
            .and_then(|dir| follow_links("/".into(), dir));
        let claude = PathRules::new(&rules.project_settings, "Read", &Environment::default());
        Ok(Self {
            state_dir: state_dir.as_deref().map(fold::path),
            configured: Some((compile(root, &rules.deny)?, compile(root, &rules.allow)?)),
            configured_areas: rules
                .deny
                .iter()
                .filter_map(|it| area_of(it.trim()))
                .collect(),
            ..Self::of_rules(root, claude, None)
        })
    }

    /// Makes a list of Claude Code's rules and of all that `base` denies. `allow` lifts none of these rules.
    pub(crate) fn of_rules(root: &Path, claude: PathRules, base: Option<Arc<Self>>) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        Self {
            root: fold::path(root),
            claude,
            base,
            serial,
            ..Self::default()
        }
    }

    /// Whether a file of this name is denied. `path` is relative to the root, or absolute outside it.
    pub fn denies(&self, path: &Path) -> bool {
        self.denies_folded(&self.root.join(fold::path(path)))
    }

    fn denies_folded(&self, path: &Path) -> bool {
        let by_rule = || self.claude.matching(path).is_some();
        let matches = |set: &GlobSet| !set.is_empty() && set.is_match(path);
        let is_listed = match &self.configured {
            Some((deny, allow)) => {
                (is_denied_by_default(path) || matches(deny) || by_rule()) && !matches(allow)
            }
            None => by_rule(),
        };
        is_listed
            || self.is_in_state_dir(path)
            || self
                .base
                .as_ref()
                .is_some_and(|base| base.denies_folded(path))
    }

    fn is_in_state_dir(&self, folded: &Path) -> bool {
        self.state_dir.as_ref().is_some_and(|dir| {
            // A walk asks this of every file, and comparing components is slow.
            let [dir_bytes, bytes] = [dir, folded].map(|it| it.as_os_str().as_encoded_bytes());
            let mut names = bytes.split(|&byte| byte == b'/');
            let last = dir_bytes.rsplit(|&byte| byte == b'/').next();
            names.any(|it| Some(it) == last) && folded.starts_with(dir)
        })
    }

    /// Cites the Claude Code rule that denies `path`, if one does.
    pub fn rule_for(&self, path: &Path) -> Option<&str> {
        self.matching(&self.root.join(fold::path(path)))
            .map(|(rule, _)| rule)
    }

    fn matching<'p>(&self, folded: &'p Path) -> Option<(&str, &'p Path)> {
        self.claude
            .matching(folded)
            .or_else(|| self.base.as_ref()?.matching(folded))
    }

    /// Returns the topmost folder above `path` that a Claude Code rule denies whole, or else `path`.
    pub fn topmost<'p>(&self, path: &'p Path) -> &'p Path {
        let folded = self.root.join(fold::path(path));
        let levels = self
            .matching(&folded)
            .map_or(0, |(_, top)| folded.iter().count() - top.iter().count());
        path.ancestors().nth(levels).unwrap_or(Path::new(""))
    }

    /// Lists the absolute paths that Claude Code's rules name without wildcards.
    pub fn literals(&self) -> Vec<&PathBuf> {
        self.claude
            .literals
            .iter()
            .chain(self.base.iter().flat_map(|base| base.literals()))
            .collect()
    }

    /// Lists the places that the patterns with a starting point can match.
    pub fn areas(&self) -> Vec<&Area> {
        let inherited = self.base.iter().flat_map(|base| base.areas());
        self.configured_areas
            .iter()
            .chain(&self.claude.areas)
            .chain(inherited)
            .collect()
    }

    pub fn has_claude_rules(&self) -> bool {
        !self.claude.is_empty()
            || self
                .base
                .as_ref()
                .is_some_and(|base| base.has_claude_rules())
    }

    /// Whether an absolute path without links lies in mcp-cli's own state folder.
    pub fn is_own_state(&self, real: &Path) -> bool {
        self.is_in_state_dir(&fold::path(real))
            || self
                .base
                .as_ref()
                .is_some_and(|base| base.is_own_state(real))
    }

    /// Identifies this list. One that was made later has a higher number.
    pub fn serial(&self) -> u64 {
        self.serial
    }
}

fn area_of(pattern: &str) -> Option<Area> {
    match pattern.strip_prefix('~') {
        Some(rest) if rest.starts_with('/') => Area::of(&std::env::home_dir()?, rest),
        _ => Area::of(
            Path::new("/"),
            pattern.strip_prefix('/').filter(|it| it.starts_with('/'))?,
        ),
    }
}

fn compile(root: &Path, patterns: &[String]) -> Result<GlobSet, BadPattern> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        add_pattern(&mut set, root, pattern)?;
    }
    set.build().map_err(bad_pattern("deny list"))
}

/// The patterns of `config.toml` are gitignore's, with `//` for the filesystem's root and `~/` for home.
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
            GlobBuilder::new(&fold::text(&glob))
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
