//! Listing and searching the files of a commit, as the worktree's are.
//!
//! Denied files are never listed, and every text is masked before anything looks at it.

use git::{Tree, TreeFile};
use protocol::{OmissionReason, Omissions};
use search::{Pattern, Query};
use syntax::{Definition, Language, Lines, Name, Origin, may_define};
use vfs::{Globs, Location, RelPath};

use super::document::RawDocument;
use super::git::newer_end;
use super::symbols::Source;
use crate::text::abridged_list;
use crate::{Error, Kind, Request, Result};

/// If no file looks as if it defines a name, this many of the others that hold it are parsed.
const MAX_UNLIKELY_FILES: usize = 100;
/// A name that more files seem to define is looked up in only this many.
const MAX_LIKELY_FILES: usize = 2000;
/// When this few files hold a name, each is parsed, whatever its lines look like.
const FEW_FILES: usize = 6;
const LISTED_FILES: usize = 10;

/// The files that a path and some globs select at a revision.
pub struct RevisionFiles {
    /// The revision as the caller wrote it.
    pub rev: String,
    /// The file or the folder that was listed.
    pub top: RelPath,
    tree: Tree,
    pub omitted: Omissions,
}

impl RevisionFiles {
    /// Returns the files, ordered by path.
    pub fn all(&self) -> &[TreeFile] {
        &self.tree.files
    }

    pub fn get(&self, path: &RelPath) -> Option<&TreeFile> {
        let position = self.all().binary_search_by(|file| file.path.cmp(path));
        self.all().get(position.ok()?)
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&RelPath) -> bool) {
        self.tree.files.retain(|file| is_wanted(&file.path));
    }
}

pub struct RevisionHits {
    pub pattern: Pattern,
    /// The files with hits, ordered by path, each with its number of matching lines.
    pub files: Vec<(TreeFile, usize)>,
    /// The searched files that were not UTF-8. It is counted only for a pattern that is not ASCII.
    pub not_utf8: Option<usize>,
    pub omitted: Omissions,
}

pub struct RevisionDefinitions {
    /// The definitions are in the order of those in the worktree.
    pub found: Vec<Definition>,
    pub omitted: Omissions,
}

/// What searching one file gave.
enum Searched {
    Text { hits: usize, is_utf8: bool },
    Binary,
    TooLarge,
}

impl Request<'_> {
    /// Prints a path at a revision, so that this caller can pass it back as a target.
    pub fn show_at(&self, path: &RelPath, rev: &str) -> String {
        format!("{}@{rev}", self.show(path))
    }

    pub fn is_folder_at(&self, location: &Location, rev: &str) -> Result<bool> {
        let path = self.repository_path(location.clone());
        Ok(!location.real.is_file()
            && self.git().is_folder_at(rev, &path, self.cancel)? == Some(true))
    }

    /// Works as [`Self::list`] does, at a revision. Ignore rules do not apply to what is committed.
    pub fn list_at(
        &self,
        rev: &str,
        path: Option<&Location>,
        globs: &[String],
    ) -> Result<RevisionFiles> {
        let top = path.map_or_else(RelPath::default, |it| self.repository_path(it.clone()));
        let mut tree = self.git().tree(rev, &top, self.cancel)?;
        if !globs.is_empty() {
            let globs = Globs::among(globs, tree.files.iter().map(|file| &file.path))?;
            tree.files.retain(|file| globs.matches(&file.path));
            tree.denied.retain(|path| globs.matches(path));
            // A link whose name has no extension may lead to a folder.
            tree.links
                .retain(|path| globs.matches(path) || path.as_path().extension().is_none());
        }
        let mut omitted = Omissions::default();
        omitted.add_unnamed(OmissionReason::Denied, tree.denied.len());
        omitted.add(
            OmissionReason::Link,
            tree.links.iter().map(|it| self.show_at(it, rev)),
        );
        omitted.add(
            OmissionReason::Submodule,
            tree.submodules.iter().map(|it| self.show(it)),
        );
        Ok(RevisionFiles {
            rev: rev.to_owned(),
            top,
            tree,
            omitted,
        })
    }

    pub fn sizes_at(&self, listed: &RevisionFiles) -> Result<Vec<u64>> {
        let files = Vec::from_iter(listed.all());
        Ok(self.git().sizes(&listed.tree, &files, self.cancel)?)
    }

    /// Calls `visit` with the masked bytes of each of `files`, or with `None` if there are too many.
    pub fn map_at<T: Send>(
        &self,
        listed: &RevisionFiles,
        files: &[&TreeFile],
        visit: impl Fn(&TreeFile, Option<Vec<u8>>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let masked = |file: &TreeFile, mut bytes: Option<Vec<u8>>| {
            bytes
                .iter_mut()
                .for_each(|it| vfs::text::mask(&self.policy().masker, it));
            visit(file, bytes)
        };
        Ok(self
            .git()
            .map_files(&listed.tree, files, self.cancel, masked)?)
    }

    pub fn open_at(&self, listed: &RevisionFiles, file: &TreeFile) -> Result<RawDocument> {
        let bytes = self
            .map_at(listed, &[file], |_, bytes| bytes)?
            .pop()
            .flatten();
        let name = self.show_at(&file.path, &listed.rev);
        let too_large = || Error::new(Kind::TooLarge, format!("{name} is too large to read"));
        let bytes = bytes.ok_or_else(too_large)?;
        Ok(RawDocument::committed(name, file.path.clone(), bytes))
    }

    /// Works as [`Self::source`] does for each of `files`. One that cannot be parsed gives `None`.
    pub fn sources_at(
        &self,
        listed: &RevisionFiles,
        files: &[&TreeFile],
    ) -> Result<Vec<Option<Source>>> {
        self.map_at(listed, files, |file, bytes| (file.path.clone(), bytes))
            .map(|texts| {
                parallel::map(&texts, |(path, bytes)| {
                    let bytes = bytes.as_ref().filter(|_| !self.cancel.is_cancelled())?;
                    let text = vfs::text::decode(bytes).text.into_owned();
                    let outline = self.outline(path, &text).ok()?;
                    Some(Source { text, outline })
                })
            })
    }

    /// Counts the matching lines of each listed file. The query's own path and globs are not used.
    pub fn grep_at(&self, listed: &RevisionFiles, query: &Query) -> Result<RevisionHits> {
        let (pattern, files) = (Pattern::new(query)?, Vec::from_iter(listed.all()));
        let is_ascii = query.pattern.is_ascii();
        let results = self.map_at(listed, &files, |file, bytes| {
            let Some(bytes) = bytes else {
                return Searched::TooLarge;
            };
            let is_utf16 = vfs::text::is_utf16(&bytes);
            if !is_utf16 && file.path != listed.top && memchr::memchr(0, &bytes).is_some() {
                return Searched::Binary;
            }
            Searched::Text {
                hits: pattern.count_in(&bytes, |_| true),
                is_utf8: is_ascii || is_utf16 || str::from_utf8(&bytes).is_ok(),
            }
        })?;
        let (mut found, mut not_utf8, mut omitted) = (Vec::new(), 0, listed.omitted.clone());
        for (file, result) in files.into_iter().zip(results) {
            match result {
                Searched::Text { hits, is_utf8 } => {
                    found.extend((hits > 0).then(|| (file.clone(), hits)));
                    not_utf8 += usize::from(!is_utf8);
                }
                Searched::Binary => omitted.add_unnamed(OmissionReason::Binary, 1),
                Searched::TooLarge => {
                    omitted.add(
                        OmissionReason::TooLargeForGit,
                        [self.show_at(&file.path, &listed.rev)],
                    );
                }
            }
        }
        Ok(RevisionHits {
            pattern,
            files: found,
            not_utf8: (!is_ascii).then_some(not_utf8),
            omitted,
        })
    }

    /// Finds every definition of `name` at a revision, or its declarations if it has none.
    pub fn definitions_at(&self, name: &str, rev: &str) -> Result<RevisionDefinitions> {
        let listed = self.list_at(rev, None, &[])?;
        let is_script = |path: &RelPath| syntax::may_be_script(path.as_path());
        let is_code = |path: &RelPath| {
            Language::of(path.as_path()).is_some_and(Language::is_code) || is_script(path)
        };
        let is_source =
            |it: &&TreeFile| is_code(&it.path) || syntax::is_unparsed_source(it.path.as_path());
        let mut files = Vec::from_iter(listed.all().iter().filter(is_source));
        files.sort_by_cached_key(|file| Origin::of(file.path.as_path()));
        let word = Name::new(name).word();
        files.retain(|_| !word.is_empty());
        let mut verdicts = self.map_at(&listed, &files, |file, bytes| match bytes {
            Some(bytes) => {
                let (path, text) = (file.path.as_path(), vfs::text::decode(&bytes).text);
                let is_source = !is_script(&file.path) || Language::of_text(path, &text).is_some();
                syntax::seems_to_define(path, &text, word).filter(|_| is_source)
            }
            None => (!is_script(&file.path)).then_some(true),
        })?;
        if verdicts.iter().flatten().count() <= FEW_FILES {
            let parsed = files
                .iter()
                .zip(&mut verdicts)
                .filter(|(file, _)| is_code(&file.path));
            parsed.for_each(|(_, verdict)| *verdict = verdict.and(Some(true)));
        }
        let mut all = RevisionDefinitions {
            found: Vec::new(),
            omitted: Omissions::default(),
        };
        let submodules = listed.tree.submodules.iter().map(|it| self.show(it));
        all.omitted.add(OmissionReason::Submodule, submodules);
        let denied = listed
            .tree
            .denied
            .iter()
            .filter(|path| is_code(path) && !is_script(path));
        all.omitted
            .add_unnamed(OmissionReason::Denied, denied.count());
        let defines = |it: &Definition| it.symbol.kind.is_definition();
        for (is_likely, limit) in [(true, MAX_LIKELY_FILES), (false, MAX_UNLIKELY_FILES)] {
            let chosen = files
                .iter()
                .zip(&verdicts)
                .filter(|(_, it)| **it == Some(is_likely));
            let (chosen, foreign): (Vec<_>, Vec<_>) = chosen
                .map(|(file, _)| *file)
                .partition(|it| is_code(&it.path));
            let foreign = foreign.iter().map(|it| self.show_at(&it.path, rev));
            all.omitted.add(OmissionReason::UnparsedLanguage, foreign);
            self.add_definitions(&listed, &chosen, limit, name, &mut all)?;
            if all.found.iter().any(defines) {
                all.found.retain(defines);
                break;
            }
        }
        all.found
            .sort_by_cached_key(|it| (Origin::of(it.path.as_path()), it.path.clone()));
        Ok(all)
    }

    /// Parses the first `limit` of `files`, a few at a time so that memory stays bounded.
    fn add_definitions(
        &self,
        listed: &RevisionFiles,
        files: &[&TreeFile],
        limit: usize,
        name: &str,
        all: &mut RevisionDefinitions,
    ) -> Result<()> {
        let (parsed, rest) = files.split_at(files.len().min(limit));
        all.omitted
            .add_unnamed(OmissionReason::UncheckedMentions, rest.len());
        let word = Name::new(name).word();
        for batch in parsed.chunks(32) {
            for (file, source) in batch.iter().zip(self.sources_at(listed, batch)?) {
                let may_hide_one = source.as_ref().is_none_or(|Source { text, outline }| {
                    let (lines, mut unparsed) = (
                        Lines::new(text),
                        outline.unparsed().iter().cloned().flatten(),
                    );
                    unparsed.any(|line| may_define(file.path.as_path(), lines.get(line), word))
                });
                let found = source.map_or_else(Vec::new, |it| {
                    Definition::in_text(&file.path, it.text.into(), it.outline, name)
                });
                if found.is_empty() && may_hide_one {
                    all.omitted.add(
                        OmissionReason::ParseFailed,
                        [self.show_at(&file.path, &listed.rev)],
                    );
                }
                all.found.extend(found);
            }
        }
        self.check_cancelled()
    }

    /// Works as [`Self::file_defining`] does, at a revision or at the newer end of a range.
    pub fn file_defining_at(&self, name: &str, rev: &str) -> Result<Location> {
        let rev = newer_end(rev);
        let found = self.definitions_at(name, rev)?.found;
        let mut paths: Vec<_> = found.iter().map(|it| &it.path).collect();
        paths.dedup();
        match paths[..] {
            [] => Err(Error::new(
                Kind::NotFound,
                format!("no definition of {name} was found at {rev}. Try grep with path @{rev}"),
            )),
            [path] => self.resolve_listed(path),
            _ => {
                let targets = paths
                    .iter()
                    .map(|path| format!("{}#{name}", self.show(path)));
                let listed = abridged_list(targets, LISTED_FILES);
                Err(Error::new(
                    Kind::Ambiguous,
                    format!("several files define {name} at {rev}. Name one: {listed}"),
                ))
            }
        }
    }
}
