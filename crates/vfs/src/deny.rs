//! Files whose content no answer may hold.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{Error, RelPath, Result, Rules};

#[derive(Debug)]
pub struct DenyList {
    root: PathBuf,
    state_dir: Option<PathBuf>,
    /// The state folder as `denies` would be asked about it.
    state_path: Option<RelPath>,
    denied: GlobSet,
    allowed: GlobSet,
}

impl DenyList {
    /// `project_rules` come from a cloned repository: they only ever narrow, and a bad one is taken literally.
    pub(crate) fn new(
        root: &Path,
        state_dir: Option<&Path>,
        rules: &Rules,
        project_rules: &[String],
    ) -> Result<Self> {
        let (mut denied, mut allowed) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in &rules.deny {
            add_pattern(&mut denied, root, pattern)?;
        }
        for pattern in &rules.allow {
            add_pattern(&mut allowed, root, pattern)?;
        }
        for pattern in project_rules {
            if add_pattern(&mut denied, root, pattern).is_err() {
                add_pattern(&mut denied, root, &globset::escape(pattern)).ok();
            }
        }
        let build =
            |set: GlobSetBuilder| set.build().map_err(|error| bad_glob("deny list", &error));
        Ok(Self {
            root: root.to_owned(),
            state_dir: state_dir.map(Path::to_owned),
            state_path: state_dir.map(|dir| {
                if root.starts_with(dir) {
                    RelPath::default()
                } else {
                    RelPath::within(root, dir)
                }
            }),
            denied: build(denied)?,
            allowed: build(allowed)?,
        })
    }

    /// Whether a file of this name is denied.
    pub fn denies(&self, path: &RelPath) -> bool {
        self.state_path
            .as_ref()
            .is_some_and(|state| path.is_within(state))
            || (is_secret_name(path.file_name()) || self.matches(&self.denied, path))
                && !self.matches(&self.allowed, path)
    }

    pub(crate) fn is_own_state(&self, absolute: &Path) -> bool {
        self.state_dir
            .as_ref()
            .is_some_and(|dir| absolute.starts_with(dir))
    }

    fn matches(&self, set: &GlobSet, path: &RelPath) -> bool {
        !set.is_empty() && set.is_match(self.root.join(path.as_path()))
    }
}

fn is_secret_name(name: &[u8]) -> bool {
    match name {
        b".env" | b"id_rsa" | b"id_ecdsa" | b"id_ed25519" => true,
        b".env.example" | b".env.sample" | b".env.template" => false,
        _ => name.starts_with(b".env."),
    }
}

/// Claude Code's syntax: gitignore patterns, with `//` for the filesystem's root and `~/` for home.
fn add_pattern(set: &mut GlobSetBuilder, root: &Path, pattern: &str) -> Result<()> {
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
                .map_err(|error| bad_glob(pattern, &error))?,
        );
    }
    Ok(())
}

fn bad_glob(glob: &str, error: &globset::Error) -> Error {
    Error::BadGlob {
        glob: glob.to_owned(),
        reason: error.kind().to_string(),
    }
}

/// The `Read(...)` patterns under `permissions.deny` in a Claude Code settings file.
pub(crate) fn read_rules(settings: &str) -> Vec<String> {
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
        // A typo must not lift the rules: take every one that follows the key.
        Err(_) => settings
            .split('"')
            .skip_while(|part| *part != "deny")
            .filter_map(pattern)
            .collect(),
    }
}
