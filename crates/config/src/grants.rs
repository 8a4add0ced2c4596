//! The grants that `mcp-cli allow` stores, and the refusals that led to them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use policy::{Grant, Grants};
use serde::{Deserialize, Serialize};

use crate::Home;

const FORMAT_VERSION: u32 = 1;
const MAX_REFUSALS: usize = 20;

/// The kind is a string, so that one from a later release is kept, and grants nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Entry {
    kind: String,
    value: String,
}

impl Entry {
    fn of(grant: &Grant) -> Self {
        Self {
            kind: grant.kind().into(),
            value: grant.value(),
        }
    }

    fn grant(&self) -> Option<Grant> {
        Grant::parse(&self.kind, &self.value).ok()
    }
}

/// The content of `grants.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredGrants {
    version: u32,
    #[serde(default)]
    global: Vec<Entry>,
    /// The key is the project's id.
    #[serde(default)]
    projects: BTreeMap<String, Vec<Entry>>,
}

impl StoredGrants {
    pub fn path(home: &Home) -> PathBuf {
        home.path().join("grants.json")
    }

    pub fn load(home: &Home) -> io::Result<Self> {
        let path = Self::path(home);
        let unusable =
            |reason: String| io::Error::other(format!("cannot use {}: {reason}", path.display()));
        if !path.exists() {
            return Ok(Self::default());
        }
        let bytes = fs::read(&path).map_err(|error| unusable(error.to_string()))?;
        let parsed = serde_json::from_slice::<Self>(&bytes);
        let grants = parsed.map_err(|error| {
            unusable(format!("{error}. Correct it, or delete it and grant again"))
        })?;
        match grants.version {
            ..=FORMAT_VERSION => Ok(grants),
            _ => Err(unusable("a later mcp-cli wrote it. Upgrade mcp-cli".into())),
        }
    }

    /// Lists the grants of one project, or with `None` those for all projects.
    pub fn of(&self, root: Option<&Path>) -> Vec<Grant> {
        let entries = root.map_or(Some(&self.global), |root| {
            self.projects.get(&Home::project_id(root))
        });
        entries
            .into_iter()
            .flatten()
            .filter_map(Entry::grant)
            .collect()
    }

    /// Adds the grants that hold in `root` to those of `config.toml`.
    pub fn add_to(&self, grants: &mut Grants, root: &Path) {
        let all = self.projects.values().flatten().chain(&self.global);
        all.filter_map(Entry::grant)
            .for_each(|it| grants.reserve(&it));
        [self.of(None), self.of(Some(root))]
            .concat()
            .into_iter()
            .for_each(|it| grants.add(it));
    }

    /// Grants something to one project, or with `None` to all.
    pub fn grant(home: &Home, root: Option<&Path>, grant: &Grant) -> io::Result<()> {
        let mut entry = Entry::of(grant);
        entry
            .value
            .truncate(entry.value.trim_end_matches('/').len().max(1));
        Self::change(home, root, |entries| {
            entries.extend((!entries.contains(&entry)).then_some(entry))
        })
    }

    /// Takes a grant back, and returns whether it was there.
    pub fn revoke(home: &Home, root: Option<&Path>, grant: &Grant) -> io::Result<bool> {
        Self::change(home, root, |entries| {
            entries
                .extract_if(.., |it| it.grant().as_ref() == Some(grant))
                .count()
                > 0
        })
    }

    /// Changes the grants of one project, or with `None` those for all projects, in one step.
    fn change<T>(
        home: &Home,
        root: Option<&Path>,
        change: impl FnOnce(&mut Vec<Entry>) -> T,
    ) -> io::Result<T> {
        Home::create_private(home.path())?;
        let lock = File::create(home.path().join("grants.lock"))?;
        lock.lock()?;
        let mut all = Self {
            version: FORMAT_VERSION,
            ..Self::load(home)?
        };
        let result = change(match root {
            Some(root) => all.projects.entry(Home::project_id(root)).or_default(),
            None => &mut all.global,
        });
        all.projects.retain(|_, grants| !grants.is_empty());
        let staged = Self::path(home).with_extension("json.new");
        let mut out = File::create(&staged)?;
        out.write_all(&serde_json::to_vec_pretty(&all)?)?;
        out.sync_all()?;
        fs::rename(staged, Self::path(home)).map(|()| result)
    }
}

/// Creates the missing path of a `write` grant, since the sandbox can open only what exists. A path
/// that ends in a slash becomes a folder. One in `root` is left for the command to create.
pub fn create_granted_path(grant: &Grant, root: &Path) -> io::Result<()> {
    match grant {
        Grant::Write(path) if path.exists() || path.starts_with(root) => Ok(()),
        Grant::Write(path) if grant.value().ends_with('/') => fs::create_dir_all(path),
        Grant::Write(path) => File::create_new(path).map(drop),
        _ => Ok(()),
    }
}

fn refusals_file(home: &Home, root: &Path) -> PathBuf {
    home.cache_dir(root).join("refusals.json")
}

/// Lists the grants that the project's latest refused commands lacked, oldest first.
pub fn recent_refusals(home: &Home, root: &Path) -> Vec<Grant> {
    let bytes = fs::read(refusals_file(home, root)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub fn record_refusals(home: &Home, root: &Path, lacking: &[Grant]) -> io::Result<()> {
    let mut refusals = recent_refusals(home, root);
    refusals.retain(|it| !lacking.contains(it));
    refusals.extend_from_slice(lacking);
    let latest = &refusals[refusals.len().saturating_sub(MAX_REFUSALS)..];
    Home::create_private(&home.cache_dir(root))?;
    fs::write(refusals_file(home, root), serde_json::to_vec(latest)?)
}
