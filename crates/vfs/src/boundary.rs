//! Decides which paths a caller may name.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::sentinel::Sentinel;
use crate::{DenyList, Error, RelPath, Result, contents, deny, text};

const MAX_LINKS: usize = 40;

/// The user's own additions to the boundary.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Folders outside the root that may be read.
    pub read_roots: Vec<PathBuf>,
    pub deny: Vec<String>,
    /// Exceptions to the deny list.
    pub allow: Vec<String>,
}

/// A path that passed the boundary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// As the caller named it, normalised.
    pub path: RelPath,
    /// Absolute, with every link followed. May lie in a read root: writers must check.
    pub real: PathBuf,
}

pub(crate) struct Boundary {
    root: PathBuf,
    settings_dir: PathBuf,
    state_dir: Option<PathBuf>,
    current: Mutex<Current>,
}

struct Current {
    rules: Rules,
    deny: Arc<DenyList>,
    settings: Vec<(PathBuf, Sentinel)>,
}

impl Boundary {
    pub(crate) fn new(root: PathBuf, state_dir: Option<PathBuf>, rules: Rules) -> Result<Self> {
        let state_dir = state_dir
            .and_then(|dir| follow_links(PathBuf::from("/"), &std::path::absolute(dir).ok()?));
        let deny = Arc::new(DenyList::new(&root, state_dir.as_deref(), &rules, &[])?);
        let current = Mutex::new(Current {
            rules,
            deny,
            settings: Vec::new(),
        });
        Ok(Self {
            settings_dir: root.join(".claude"),
            root,
            state_dir,
            current,
        })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn set_rules(&self, rules: Rules) -> Result<()> {
        let mut current = self.current.lock();
        if current.rules != rules {
            *current = self.load(rules, self.settings_files())?;
        }
        Ok(())
    }

    pub(crate) fn deny_list(&self) -> Arc<DenyList> {
        let files = self.settings_files();
        let mut current = self.current.lock();
        let is_current = current.settings.iter().map(|(path, _)| path).eq(&files)
            && !current
                .settings
                .iter_mut()
                .any(|(_, sentinel)| sentinel.changed());
        if !is_current {
            match self.load(current.rules.clone(), files) {
                Ok(loaded) => *current = loaded,
                Err(error) => tracing::warn!("keeping the earlier deny list: {error}"),
            }
        }
        current.deny.clone()
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        // Cheaper than failing to open it, on every call.
        if !self.settings_dir.is_dir() {
            return Vec::new();
        }
        let entries = self.settings_dir.read_dir().into_iter().flatten().flatten();
        let is_settings = |name: &[u8]| name.starts_with(b"settings") && name.ends_with(b".json");
        entries
            .filter(|entry| is_settings(entry.file_name().as_bytes()))
            .map(|entry| entry.path())
            .collect()
    }

    fn load(&self, rules: Rules, files: Vec<PathBuf>) -> Result<Current> {
        let settings: Vec<_> = files
            .into_iter()
            .map(|path| (path.clone(), Sentinel::new(path)))
            .collect();
        let project_rules: Vec<_> = settings
            .iter()
            .filter_map(|(path, _)| contents::read_small(path))
            .flat_map(|bytes| deny::read_rules(&text::decode(&bytes).text))
            .collect();
        let deny = Arc::new(DenyList::new(
            &self.root,
            self.state_dir.as_deref(),
            &rules,
            &project_rules,
        )?);
        Ok(Current {
            rules,
            deny,
            settings,
        })
    }

    pub(crate) fn resolve(&self, named: &Path) -> Result<Location> {
        let shown = || RelPath::from_path(named).to_string();
        if named.as_os_str().as_bytes().contains(&0) {
            return Err(Error::NulInPath(shown()));
        }
        let relative = named.strip_prefix(&self.root).unwrap_or(named);
        let real =
            follow_links(self.root.clone(), relative).ok_or_else(|| Error::LinkLoop(shown()))?;
        let deny = self.deny_list();
        if deny.is_own_state(&real) {
            return Err(Error::OwnState(shown()));
        }
        let (path, real_path) = if self.names_directly(relative, &real) {
            let path = RelPath::from_path(relative);
            (path.clone(), path)
        } else if real.starts_with(&self.root) || self.is_in_read_root(&real) {
            let real_path = RelPath::within(&self.root, &real);
            (
                without_dots(relative).unwrap_or_else(|| real_path.clone()),
                real_path,
            )
        } else {
            return Err(Error::OutsideRoot {
                path: shown(),
                root: self.root.display().to_string(),
            });
        };
        if (deny.denies(&path) || deny.denies(&real_path)) && !real.is_dir() {
            return Err(Error::Denied(path.to_string()));
        }
        Ok(Location { path, real })
    }

    /// The usual case, told by bytes alone: no link and no dot lies on the way.
    fn names_directly(&self, relative: &Path, real: &Path) -> bool {
        let below_root = real
            .as_os_str()
            .as_bytes()
            .strip_prefix(self.root.as_os_str().as_bytes());
        below_root.and_then(|rest| rest.strip_prefix(b"/")) == Some(relative.as_os_str().as_bytes())
    }

    fn is_in_read_root(&self, real: &Path) -> bool {
        let roots = self.current.lock().rules.read_roots.clone();
        roots
            .iter()
            .filter_map(|root| root.canonicalize().ok())
            .any(|root| real.starts_with(root))
    }
}

/// `None` if it holds `..`, which after a link cannot be dropped from the name alone.
fn without_dots(relative: &Path) -> Option<RelPath> {
    let parts = relative
        .components()
        .filter(|part| *part != Component::CurDir);
    let is_plain = parts
        .clone()
        .all(|part| matches!(part, Component::Normal(_)));
    is_plain.then(|| RelPath::from_path(&parts.collect::<PathBuf>()))
}

/// Like `canonicalize` from the link-free folder `real`, but the path need not exist. `None` is a loop.
fn follow_links(mut real: PathBuf, path: &Path) -> Option<PathBuf> {
    let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let mut pending = reversed(path);
    let mut links = 0;
    while let Some(part) = pending.pop() {
        match part.as_bytes() {
            b"." => {}
            b".." => drop(real.pop()),
            _ => {
                real.push(part);
                if let Ok(target) = real.read_link() {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    real.pop();
                    pending.extend(reversed(&target));
                }
            }
        }
    }
    Some(real)
}
