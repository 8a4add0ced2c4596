//! The files that a `path` and a `glob` select.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::walk::Walk;
use crate::{Cursor, Error, Location, RelPath, Result, Stamp, Vfs, View};

/// ripgrep's `--glob` rules: gitignore syntax from the root, and `!` excludes.
pub struct Globs {
    matcher: Gitignore,
}

impl Globs {
    pub fn new(globs: &[String]) -> Result<Self> {
        let bad = |glob: &str, error: ignore::Error| Error::BadGlob {
            glob: glob.to_owned(),
            reason: match error {
                ignore::Error::Glob { err, .. } => err,
                other => other.to_string(),
            },
        };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for glob in globs {
            let line = glob
                .strip_prefix("./")
                .map_or_else(|| glob.clone(), |rest| format!("/{rest}"));
            builder
                .add_line(None, &line)
                .map_err(|error| bad(glob, error))?;
        }
        Ok(Self {
            matcher: builder
                .build()
                .map_err(|error| bad(&globs.join(" "), error))?,
        })
    }

    pub fn matches(&self, path: &RelPath) -> bool {
        // To the gitignore matcher, our "include" is "ignore" and our "exclude" is "whitelist".
        let path = path.as_path();
        let own = self.matcher.matched(path, false);
        let in_excluded_folder = || {
            let mut folders = path
                .ancestors()
                .skip(1)
                .filter(|folder| !folder.as_os_str().is_empty());
            self.matcher.num_whitelists() > 0
                && folders.any(|folder| self.matcher.matched(folder, true).is_whitelist())
        };
        (own.is_ignore() || own.is_none() && self.matcher.num_ignores() == 0)
            && !in_excluded_folder()
    }
}

/// Where a scope's files come from.
pub enum Source {
    /// The file set, below this folder.
    Listed(View, RelPath),
    /// A folder outside the file set, walked just now.
    Walked(Vec<(RelPath, Stamp)>),
    /// One file that the caller named.
    Named(Location, Stamp),
}

pub struct Scope {
    pub source: Source,
    globs: Option<Globs>,
    /// How many files the deny list took out.
    pub denied: usize,
    /// Where the change log stood before the files were listed, if that passed the barrier.
    pub cursor: Option<Cursor>,
}

impl Scope {
    /// Passes the barrier, where the file set is used.
    pub fn new(vfs: &Vfs, path: Option<&Location>, globs: &[String]) -> Result<Self> {
        let globs = (!globs.is_empty()).then(|| Globs::new(globs)).transpose()?;
        let passes = |path: &RelPath| globs.as_ref().is_none_or(|globs| globs.matches(path));
        let folder = match path {
            None => RelPath::default(),
            Some(location) => {
                let metadata = location
                    .real
                    .metadata()
                    .map_err(|source| Error::io(&location.path, source))?;
                if metadata.is_file() {
                    return Ok(Self {
                        source: Source::Named(location.clone(), Stamp::of(&metadata)),
                        globs: None,
                        denied: 0,
                        cursor: None,
                    });
                }
                if !metadata.is_dir() {
                    return Err(Error::NotAFile {
                        path: location.path.to_string(),
                        what: "a special file",
                    });
                }
                RelPath::within(vfs.root(), &location.real)
            }
        };
        let mut cursor = None;
        if folder.is_root() || !(folder.is_outside_root() || vfs.is_too_broad()) {
            let view = vfs.sync()?;
            cursor = Some(view.cursor());
            if folder.is_root() || view.files_under(&folder).next().is_some() {
                let denied = view
                    .denied()
                    .filter(|path| path.is_within(&folder) && passes(path))
                    .count();
                return Ok(Self {
                    source: Source::Listed(view, folder),
                    globs,
                    denied,
                    cursor,
                });
            }
        }
        let deny = vfs.policy().deny_list();
        let top = vfs.root().join(folder.as_path());
        let walk = |obey_ignore_rules| {
            Walk {
                root: vfs.root(),
                top: &top,
                deny: deny.clone(),
                obey_ignore_rules,
                only: None,
            }
            .run(|_| {})
        };
        // Naming a folder whose rules ignore all of it, as a virtualenv's do, asks for all of it.
        let found = walk(true).and_then(|found| {
            if found.is_empty() {
                walk(false)
            } else {
                Ok(found)
            }
        })?;
        let (denied, files): (Vec<_>, Vec<_>) = found
            .into_iter()
            .filter(|(path, _)| {
                if folder.is_outside_root() {
                    passes(&RelPath::within(&top, path.as_path()))
                } else {
                    passes(path)
                }
            })
            .map(|(path, metadata)| (path, Stamp::of(&metadata)))
            .partition(|(path, _)| deny.denies(path.as_path()));
        Ok(Self {
            source: Source::Walked(files),
            globs: None,
            denied: denied.len(),
            cursor,
        })
    }

    /// Whether a file of the file set is in this scope.
    pub fn contains(&self, path: &RelPath) -> bool {
        matches!(&self.source, Source::Listed(view, folder) if path.is_within(folder) && !view.hides(path))
            && self.passes_globs(path)
    }

    /// The selected files, by path.
    pub fn files(&self) -> Box<dyn Iterator<Item = (&RelPath, &Stamp)> + '_> {
        match &self.source {
            Source::Listed(view, folder) => Box::new(
                view.files_under(folder)
                    .filter(|(path, _)| self.passes_globs(path))
                    .map(|(path, entry)| (path, &entry.stamp)),
            ),
            Source::Walked(files) => Box::new(files.iter().map(|(path, stamp)| (path, stamp))),
            Source::Named(location, stamp) => Box::new(std::iter::once((&location.path, stamp))),
        }
    }

    fn passes_globs(&self, path: &RelPath) -> bool {
        self.globs.as_ref().is_none_or(|globs| globs.matches(path))
    }
}
