//! Reaches the source of a project's dependencies.

use std::path::Path;
use std::sync::Arc;

use syntax::{Definition, Language};
use vfs::{Location, RelPath, Vfs};

use crate::{Request, Result};

/// This many files stay readable. Past that, the set starts afresh.
const MAX_OPENED: usize = 10_000;
/// Without a server, this many files of a package are read, and this many of them are parsed.
const MAX_READ: usize = 400;
const MAX_PARSED: usize = 8;

impl Request<'_> {
    /// Reads a file in which a language server has found a definition.
    ///
    /// A source file outside the root becomes readable, unless it is denied or hidden from commands.
    /// No other kind of file does, since a project's settings can lead a server anywhere.
    pub(super) fn open_dependency(
        &self,
        path: &Path,
        is_served: impl Fn(&Path) -> bool,
    ) -> Result<(Location, Arc<str>)> {
        let read = |vfs: &Vfs| {
            let file = vfs.resolve_path(path)?;
            let text = vfs::text::decode(&vfs.read(&file)?.bytes).text.into();
            Ok::<_, vfs::Error>((file, text))
        };
        let (real, refusal) = match read(&self.vfs) {
            Err(ref error @ vfs::Error::OutsideRoot { ref real, .. }) => (
                real.clone(),
                crate::Error::new(crate::Kind::OutsideRoot, error),
            ),
            other => return Ok(other?),
        };
        // The headers of C++'s library have no extension.
        let is_source = Language::of(&real).is_some_and(Language::is_code)
            || is_served(&real)
            || real.extension().is_none() && real.iter().any(|it| it == "c++");
        if !is_source || self.command_policy()?.hidden().cause_for(&real).is_some() {
            return Err(refusal);
        }
        let mut policy = self.policy().clone();
        Arc::make_mut(&mut policy.dependency_files).insert(real.clone());
        let opened = read(&self.vfs.with_policy(policy))?;
        let mut files = self.workspace.dependency_files.lock();
        if files.len() == MAX_OPENED {
            *files = Arc::default();
        }
        Arc::make_mut(&mut files).insert(real);
        Ok(opened)
    }

    /// Looks for `name` in a package that `file` imports, where that is installed and readable.
    pub(super) fn definitions_in_package(
        &self,
        file: &Location,
        package: &str,
        name: &str,
    ) -> Vec<Definition> {
        let folders = lsp::package_folders(&self.vfs, file.real.parent().unwrap_or(self.root()));
        let places = folders
            .iter()
            .flat_map(|it| [it.join(package), it.join(format!("{package}.py"))])
            .filter_map(|it| self.vfs.resolve_path(&it).ok())
            .filter(|it| it.real.exists());
        let language = Language::of(&file.real);
        let is_alike = |path: &Path| {
            (language.zip(Language::of(path))).is_some_and(|(own, other)| own.imports_from(other))
        };
        for place in places {
            let walk = ignore::WalkBuilder::new(&place.real)
                .standard_filters(false)
                .filter_entry(|it| it.depth() == 0 || it.file_name() != "node_modules")
                .build();
            let paths = walk.flatten().map(|it| it.into_path());
            let mut paths = Vec::from_iter(paths.take(20 * MAX_READ).filter(|it| is_alike(it)));
            paths.sort_by_cached_key(|it| (it.iter().count(), it.clone()));
            // A package's entry may export the name as an alias.
            let entry = paths.iter().find(|it| {
                it.file_stem()
                    .is_some_and(|it| it == "__init__" || it == "index")
            });
            let entry = entry.and_then(|it| self.text_of(&self.vfs.resolve_path(it).ok()?).ok());
            let name = entry
                .as_deref()
                .and_then(|it| syntax::aliased_by(it, name))
                .filter(|it| *it != "default")
                .unwrap_or(name);
            let likely = paths.iter().take(MAX_READ).filter_map(|real| {
                self.check_cancelled().ok()?;
                let text = self.text_of(&self.vfs.resolve_path(real).ok()?).ok()?;
                let may_define = syntax::seems_to_define(real, &text, name)?;
                (may_define && !syntax::is_generated(&text))
                    .then(|| (RelPath::within(self.root(), real), text))
            });
            let found = likely.take(MAX_PARSED).filter_map(|(path, text)| {
                let outline = self.outline(&path, &text).ok()?;
                Some(Definition::in_text(&path, text, outline, name))
            });
            let mut found = Vec::from_iter(found.flatten());
            if found.iter().any(|it| !it.is_member()) {
                found.retain(|it| !it.is_member());
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}
