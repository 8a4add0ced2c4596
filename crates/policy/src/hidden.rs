//! Works out what a sandboxed process cannot read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::{DenyList, Environment, Rules, credentials};

/// Links are looked for among this many entries of a hidden folder.
const MAX_ENTRIES: usize = 256;

/// A file's device and inode, which its hard links share.
pub type FileId = (u64, u64);

/// Every path here is absolute and, except in `state`, has its links resolved.
#[derive(Clone, Debug, Default, Hash)]
pub struct Hidden {
    /// mcp-cli's own folders, which no grant opens.
    pub state: Vec<PathBuf>,
    /// The credentials, and the files and folders that the user has named, outside the project.
    pub secrets: Vec<PathBuf>,
    /// These lie in a folder of `secrets`, and stay readable.
    pub exposed: Vec<PathBuf>,
    /// The files that a pattern denies, and all that is hidden in the project.
    pub denied: Vec<PathBuf>,
    /// The hidden files that have, or may get, hard links.
    pub linked: Vec<(PathBuf, FileId)>,
}

impl Hidden {
    /// `matches` holds the files that `deny` matches now.
    pub(crate) fn new(
        root: &Path,
        rules: &Rules,
        environment: &Environment,
        deny: &DenyList,
        matches: &[(PathBuf, FileId)],
    ) -> Self {
        let granted = Vec::from_iter(rules.grants.readable());
        // A grant of a folder that holds everything names no secret, so it opens none.
        let home = environment
            .home()
            .and_then(|it| it.canonicalize().ok())
            .unwrap_or_default();
        let general = [
            root.to_owned(),
            home.join(".config"),
            home.join(".local/share"),
            home.join("Library"),
        ];
        let lifting = Vec::from_iter(
            granted
                .iter()
                .filter(|grant| !general.iter().any(|it| it.starts_with(grant))),
        );
        let is_lifted = |path: &Path| lifting.iter().any(|grant| path.starts_with(grant));

        let default_state_dir = std::env::home_dir().map(|home| home.join(".mcp-cli"));
        let mut hidden = Self {
            state: rules
                .state_dir
                .iter()
                .cloned()
                .chain(default_state_dir)
                .collect(),
            ..Self::default()
        };
        let literals = deny
            .areas()
            .into_iter()
            .filter(|it| it.depth == 0 && !it.top.starts_with(root) && !root.starts_with(&it.top));
        let literals = literals
            .map(|it| it.top.clone())
            .filter(|it| deny.denies(it));
        let named = Vec::from_iter(
            rules
                .grants
                .hide
                .iter()
                .cloned()
                .chain(literals)
                .filter_map(|it| it.canonicalize().ok()),
        );
        let ssh = home
            .join(".ssh")
            .canonicalize()
            .ok()
            .filter(|it| !named.contains(it));
        let mut places = [named, credentials::places(root, environment)].concat();
        places.retain(|it| !is_lifted(it));
        for folder in places.clone() {
            for entry in folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .take(MAX_ENTRIES)
            {
                let path = entry.path();
                if ssh.as_ref() == Some(&folder)
                    && credentials::is_public(&path)
                    && !deny.denies(&path)
                {
                    hidden.exposed.push(path);
                } else if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    places.extend(
                        path.canonicalize()
                            .ok()
                            .filter(|it| it.is_file() && !is_lifted(it)),
                    );
                } else if !is_lifted(&path) {
                    hidden.note_links(&path);
                }
            }
        }
        places.sort();
        places.dedup();
        for place in places {
            hidden.note_links(&place);
            let inside = granted
                .iter()
                .filter(|grant| grant.starts_with(&place) && !deny.is_own_state(grant));
            hidden.exposed.extend(inside.map(|it| it.to_path_buf()));
            let is_whole = !hidden.exposed.iter().any(|it| it.starts_with(&place));
            match place.starts_with(root) && is_whole {
                true => hidden.denied.push(place),
                false => hidden.secrets.push(place),
            }
        }
        for file in matches.iter().filter(|(path, _)| !is_lifted(path)) {
            hidden.denied.push(file.0.clone());
            hidden.linked.push(file.clone());
        }
        hidden
    }

    fn note_links(&mut self, path: &Path) {
        let meta = path
            .symlink_metadata()
            .ok()
            .filter(|it| it.is_file() && it.nlink() > 1);
        self.linked
            .extend(meta.map(|it| (path.to_owned(), (it.dev(), it.ino()))));
    }

    /// Returns the path that a grant must name to open `real`, if that is hidden.
    pub fn cause_for(&self, real: &Path) -> Option<PathBuf> {
        let is_within = |paths: &[PathBuf]| paths.iter().any(|it| real.starts_with(it));
        if is_within(&self.denied) || is_within(&self.secrets) && !is_within(&self.exposed) {
            return Some(real.to_owned());
        }
        let meta = real.metadata().ok()?;
        self.linked
            .iter()
            .find(|(_, id)| *id == (meta.dev(), meta.ino()))
            .map(|(path, _)| path.clone())
    }

    /// A resident process is restarted when this changes, since its sandbox cannot be.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}
