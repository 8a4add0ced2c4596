//! Naming, reading and listing files.

use protocol::{OmissionReason, Omissions};
use vfs::{Content, Cursor, Location, RelPath, Scope, View};

use crate::{Error, Kind, Request, Result};

impl Request<'_> {
    /// Checks a caller's path against the policy. The path need not exist.
    pub fn resolve(&self, path: &str) -> Result<Location> {
        Ok(self.vfs.resolve(path)?)
    }

    /// Checks a path that an engine gave against the policy.
    pub fn resolve_listed(&self, path: &RelPath) -> Result<Location> {
        Ok(self.vfs.resolve_path(path.as_path())?)
    }

    /// Resolves a path that must exist. The error for a missing one names the nearest paths.
    pub fn locate(&self, path: &str) -> Result<Location> {
        self.existing(self.resolve(path)?)
    }

    pub fn existing(&self, location: Location) -> Result<Location> {
        match location.real.symlink_metadata() {
            Ok(_) => Ok(location),
            Err(source) => {
                Err(self.explain(&location, vfs::Error::io(self.show(&location.path), source)))
            }
        }
    }

    /// Reads a file's current bytes. The error for a missing file names the nearest paths.
    pub fn read_file(&self, location: &Location) -> Result<Content> {
        self.vfs
            .read(location)
            .map_err(|error| self.explain(location, error))
    }

    /// Works as [`Self::read_file`] does, if the file is small, was read lately and has not changed since.
    pub fn read_cached(&self, location: &Location) -> Option<Content> {
        self.vfs.read_cached(location)
    }

    /// Reads a file that an engine listed, and that may have gone since.
    pub fn read_listed(&self, path: &RelPath) -> Result<Vec<u8>> {
        Ok(self.vfs.read(&self.resolve_listed(path)?)?.bytes)
    }

    /// Returns the caller's folder as a place to search, unless that is the whole root.
    pub fn own_folder(&self) -> Result<Option<Location>> {
        (!self.folder().is_root())
            .then(|| self.resolve_listed(self.folder()))
            .transpose()
    }

    /// Turns a caller's glob into one that starts at the root, as those of [`Self::list`] do.
    pub fn rooted_glob(&self, glob: &str) -> String {
        self.vfs.rooted_glob(glob)
    }

    /// Lists the files at or under `path`, or else in the whole root, that pass `globs`.
    pub fn list(&self, path: Option<&Location>, globs: &[String]) -> Result<Scope> {
        Ok(Scope::new(&self.vfs, path, globs)?)
    }

    /// Lists what [`Self::list`] did not cover, besides denied files.
    pub fn omitted_from(&self, scope: &Scope) -> Omissions {
        self.omitted_paths(&scope.unlisted.links, &scope.unlisted.unreadable)
    }

    pub(crate) fn omitted_paths(&self, links: &[RelPath], unreadable: &[RelPath]) -> Omissions {
        let mut omitted = Omissions::default();
        omitted.add(OmissionReason::Link, links.iter().map(|it| self.show(it)));
        omitted.add(
            OmissionReason::UnreadableFolder,
            unreadable.iter().map(|it| self.show(it)),
        );
        omitted
    }

    /// Returns the file set and the change log, with every write that has finished.
    pub fn view(&self) -> Result<View> {
        Ok(self.vfs.sync()?)
    }

    /// Returns the end of the change log, without waiting long for a crawl.
    pub fn cursor(&self) -> Cursor {
        self.vfs.cursor()
    }

    /// Prints the listed paths that are closest to a missing one, if there are any.
    pub(crate) fn nearest_paths(&self, missing: &RelPath) -> Option<String> {
        let nearest: Vec<_> = self
            .vfs
            .nearest_paths(missing)
            .iter()
            .map(|path| self.show(path))
            .collect();
        (!nearest.is_empty()).then(|| format!("Nearest: {}", nearest.join(", ")))
    }

    fn explain(&self, location: &Location, error: vfs::Error) -> Error {
        if !matches!(error, vfs::Error::NotFound(_)) {
            return error.into();
        }
        let nearest = self.nearest_paths(&location.path);
        let hint = nearest
            .as_deref()
            .unwrap_or("A glob such as **/name* lists paths");
        Error::new(
            Kind::NotFound,
            format!("{} does not exist. {hint}", self.show(&location.path)),
        )
    }
}
