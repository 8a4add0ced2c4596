//! The files that a `path` and a `glob` select.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::walk::Walk;
use crate::{Cursor, Error, Location, RelPath, Result, Stamp, Vfs, View};

/// Matches paths as ripgrep's `--glob` does: in gitignore syntax, from the root, and `!` excludes.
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
        let matcher = builder.build();
        let matcher = matcher.map_err(|error| bad(&globs.join(" "), error))?;
        Ok(Self { matcher })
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

/// Says where a scope's files come from.
pub enum ScopeSource {
    /// The files are those of the file set below this folder.
    Listed(View, RelPath),
    /// The folder is not in the file set, so it was walked for this scope.
    Walked(Vec<(RelPath, Stamp)>),
    /// The caller named this one file.
    Named(Location, Stamp),
}

pub struct Scope {
    pub source: ScopeSource,
    globs: Option<Globs>,
    /// The deny list took out this many files.
    pub denied: usize,
    /// Holds the end of the change log before the files were listed, if the file set was consulted.
    pub cursor: Option<Cursor>,
}

impl Scope {
    /// Selects the files. It calls [`Vfs::sync`] if they may be in the file set.
    pub fn new(vfs: &Vfs, path: Option<&Location>, globs: &[String]) -> Result<Self> {
        let globs = (!globs.is_empty()).then(|| Globs::new(globs)).transpose()?;
        let mut scope = Self {
            source: ScopeSource::Walked(Vec::new()),
            globs,
            denied: 0,
            cursor: None,
        };
        let mut folder = RelPath::default();
        if let Some(location) = path {
            let metadata = location.real.metadata();
            let metadata =
                metadata.map_err(|source| Error::io(vfs.show(&location.path), source))?;
            if metadata.is_file() {
                scope.source = ScopeSource::Named(location.clone(), Stamp::of(&metadata));
                return Ok(scope);
            }
            if !metadata.is_dir() {
                return Err(Error::NotAFile {
                    path: vfs.show(&location.path).to_string(),
                    what: "a special file",
                });
            }
            folder = RelPath::within(vfs.root(), &location.real);
        }
        if folder.is_root() || !(folder.is_outside_root() || vfs.is_too_broad()) {
            let view = vfs.sync()?;
            scope.cursor = Some(view.cursor());
            if folder.is_root() || view.files_under(&folder).next().is_some() {
                let is_selected =
                    |path: &&RelPath| path.is_within(&folder) && scope.passes_globs(path);
                scope.denied = view.denied().filter(is_selected).count();
                scope.source = ScopeSource::Listed(view, folder);
                return Ok(scope);
            }
        }
        scope.walk(vfs, &folder)?;
        Ok(scope)
    }

    /// Selects the files of a folder that is not in the file set.
    fn walk(&mut self, vfs: &Vfs, folder: &RelPath) -> Result<()> {
        let deny = vfs.policy().deny_list();
        let top = vfs.root().join(folder.as_path());
        let walk = |obey_ignore_rules| Walk {
            root: vfs.root(),
            top: &top,
            deny: deny.clone(),
            obey_ignore_rules,
            only: None,
        };
        let mut found = walk(true).run(|_| {})?;
        // A caller that names a folder that ignores itself, such as a virtualenv, wants all of it.
        if found.is_empty() {
            tracing::debug!("walking {folder} again without ignore rules: they leave no file");
            found = walk(false).run(|_| {})?;
        }
        found.retain(|(path, _)| match folder.is_outside_root() {
            true => self.passes_globs(&RelPath::within(&top, path.as_path())),
            false => self.passes_globs(path),
        });
        let is_credential = folder
            .is_outside_root()
            .then(|| vfs.policy().is_credential());
        let is_credential =
            |path: &RelPath| is_credential.as_ref().is_some_and(|it| it(path.as_path()));
        let denied = found.extract_if(.., |(path, _)| {
            deny.denies(path.as_path()) || is_credential(path)
        });
        self.denied = denied.count();
        let files = found.into_iter().map(|(path, it)| (path, Stamp::of(&it)));
        self.source = ScopeSource::Walked(files.collect());
        Ok(())
    }

    /// Returns whether a file of the file set is in this scope.
    pub fn contains(&self, path: &RelPath) -> bool {
        matches!(&self.source, ScopeSource::Listed(view, folder) if path.is_within(folder) && !view.hides(path))
            && self.passes_globs(path)
    }

    /// Yields the selected files, ordered by path.
    pub fn files(&self) -> Box<dyn Iterator<Item = (&RelPath, &Stamp)> + '_> {
        match &self.source {
            ScopeSource::Listed(view, folder) => Box::new(
                view.files_under(folder)
                    .filter(|(path, _)| self.passes_globs(path))
                    .map(|(path, entry)| (path, &entry.stamp)),
            ),
            ScopeSource::Walked(files) => Box::new(files.iter().map(|(path, stamp)| (path, stamp))),
            ScopeSource::Named(location, stamp) => {
                Box::new(std::iter::once((&location.path, stamp)))
            }
        }
    }

    fn passes_globs(&self, path: &RelPath) -> bool {
        self.globs.as_ref().is_none_or(|globs| globs.matches(path))
    }
}
