//! Finds errors: a language server's where one can answer, and else syntax errors, marked as such.

use std::collections::BTreeSet;

use lsp::{Diagnostic, Effort, Severity, Unavailable};
use protocol::{OmissionReason, Omissions};
use vfs::{Location, RelPath};

use super::affected::ChangedText;
use super::importers::ImporterCheck;
use super::symbols::find_symbols;
use super::syntax_check::{MARKER_SOURCE, diagnostic, without_masks};
use super::target::{Part, Target};
use crate::text::{LineRange, line_count};
use crate::{Error, Request, Result};

/// Linux reads this much of a `#!` line.
const MAX_FIRST_LINE_BYTES: usize = 256;

#[derive(Default)]
pub struct DiagnosticsReport {
    /// The files that were checked, ordered by path.
    pub files: Vec<FileDiagnostics>,
    /// The number of files past [`Self::MAX_FILES`], which were not checked.
    pub left_out: usize,
    /// The source files that nothing could check.
    pub omitted: Omissions,
    /// The servers that answered, and what they said limits their answers.
    pub servers: BTreeSet<String>,
    pub caveats: Vec<String>,
    /// The part of a file that was asked for, and the number of errors outside that part.
    pub part: Option<(Part, usize)>,
    /// Without a target, the unchanged files that import changed ones.
    pub importers: ImporterCheck,
    /// Without a target, the number of source files that are gone.
    pub deleted: usize,
}

pub struct FileDiagnostics {
    pub path: RelPath,
    pub diagnostics: Vec<Diagnostic>,
    /// Why no server checked the file.
    pub unchecked: Option<Unavailable>,
    /// Whether a server or a grammar looked at the file.
    pub parsed: bool,
    /// This is false for data and documents, which have nothing more that a server could check.
    pub has_types: bool,
}

impl DiagnosticsReport {
    pub const MAX_FILES: usize = 200;

    pub fn diagnostics(&self) -> impl Iterator<Item = (&RelPath, &Diagnostic)> {
        let own = self.files.iter().map(|it| (&it.path, &it.diagnostics));
        let importers = self.importers.files.iter();
        (own.chain(importers.map(|(path, it)| (path, &it.diagnostics))))
            .flat_map(|(path, all)| all.iter().map(move |found| (path, found)))
    }
}

impl Request<'_> {
    /// Checks a file or a part of one, the files of a folder, or those changed since HEAD
    /// and their importers.
    pub fn diagnostics(&self, target: Option<&str>) -> Result<DiagnosticsReport> {
        let (file, part) = match target.map(|target| self.target(target)).transpose()? {
            None => return self.check_changes(),
            Some(Target::Path {
                location,
                rev: None,
                part: None,
            }) => return self.check_files(Some(&location)),
            Some(Target::Path {
                location,
                rev: None,
                part: Some(part),
            }) => (location, part),
            Some(Target::Definitions(name)) => (self.file_defining(&name)?, Part::Symbol(name)),
            Some(_) => {
                return Err(Error::bad_params(
                    "diagnostics takes a file, a.rs:10-40, a symbol, a folder, or no target for the changed files",
                ));
            }
        };
        let (part, ranges) = self.lines_of(&file, part)?;
        let mut report = self.check_files(Some(&file))?;
        let is_outside =
            |found: &mut Diagnostic| !ranges.iter().any(|range| range.contains(found.line));
        let outside = report
            .files
            .iter_mut()
            .flat_map(|it| it.diagnostics.extract_if(.., is_outside));
        let errors = outside
            .filter(|found| found.severity == Severity::Error || found.column.is_none())
            .count();
        report.part = Some((part, errors));
        Ok(report)
    }

    /// Returns the part, cut to the file's length, and its lines. A name means all symbols of that name.
    fn lines_of(&self, file: &Location, part: Part) -> Result<(Part, Vec<LineRange>)> {
        let name = self.show(&file.path);
        match &part {
            Part::Lines(range) => {
                let total = line_count(&vfs::text::decode(&self.read_file(file)?.bytes).text);
                let cut = range.within(total, &name)?;
                // An error at the end of the file may be put on the line after the last.
                let last = if cut.last == total {
                    usize::MAX
                } else {
                    cut.last
                };
                Ok((Part::Lines(cut), vec![LineRange { last, ..cut }]))
            }
            Part::Symbol(symbol) => {
                let outline = self.source(file)?.outline;
                let ranges = find_symbols(&outline, &name, symbol)?
                    .into_iter()
                    .map(LineRange::of)
                    .collect();
                Ok((part, ranges))
            }
        }
    }

    fn check_changes(&self) -> Result<DiagnosticsReport> {
        let mut report = self.check_files(None)?;
        let entries = self.git_status(None)?.entries;
        let paths = entries
            .iter()
            .flat_map(|it| [&it.path].into_iter().chain(&it.from));
        let files = paths
            .filter(|it| syntax::Language::of(it.as_path()).is_some_and(|it| it.is_code()))
            .filter_map(|it| self.resolve_listed(it).ok())
            .filter(|it| !it.real.exists() || report.files.iter().any(|file| file.path == it.path));
        let texts = Vec::from_iter(files.take(2 * DiagnosticsReport::MAX_FILES).map(|file| {
            let committed = self.open_file(file.clone(), Some("HEAD")).ok();
            (
                committed.map(|it| it.decode().text),
                self.text_of(&file).ok(),
                file,
            )
        }));
        let changed = Vec::from_iter(texts.iter().map(|(before, after, file)| ChangedText {
            file,
            before: before.as_deref(),
            after: after.as_deref(),
        }));
        report.deleted = changed.iter().filter(|it| it.after.is_none()).count();
        // A server that has not answered for the changed files is not waited for again.
        let is_awaited =
            |it: &FileDiagnostics| it.unchecked.as_ref().is_some_and(|it| it.is_temporary());
        let limit = match report.files.iter().any(is_awaited) {
            true => 0,
            false => DiagnosticsReport::MAX_FILES,
        };
        report.importers = self.check_importers(&changed, Effort::Full, limit)?;
        report
            .omitted
            .merge(std::mem::take(&mut report.importers.omitted));
        Ok(report)
    }

    fn check_files(&self, target: Option<&Location>) -> Result<DiagnosticsReport> {
        let mut report = DiagnosticsReport::default();
        let answers = self.with_servers(|servers, call| {
            let is_source = |path: &RelPath| {
                syntax::Language::of(path.as_path()).is_some_and(|language| language.is_code())
                    || self.is_script(path)
                    || call
                        .setup
                        .specs
                        .iter()
                        .any(|spec| spec.language_of(path.as_path()).is_some())
            };
            let files = self.files_to_check(target, is_source, &mut report)?;
            let answers = servers.diagnostics(call, &files);
            let has_types = Vec::from_iter(files.iter().map(|it| is_source(&it.path)));
            Ok::<_, Error>(files.into_iter().zip(answers).zip(has_types))
        })??;
        for ((file, answer), has_types) in answers {
            self.check_cancelled()?;
            let bytes = self.vfs.read(&file).map(|it| it.bytes);
            let text = bytes.as_ref().ok().map(|it| vfs::text::decode(it).text);
            let (found, unchecked) = match answer {
                Ok(checked) => {
                    report.servers.insert(checked.server);
                    report
                        .caveats
                        .extend(checked.caveat.filter(|it| !report.caveats.contains(it)));
                    (Some(checked.diagnostics), None)
                }
                Err(reason) => (
                    self.syntax_errors(&file, text.as_deref(), &mut report.omitted),
                    Some(reason),
                ),
            };
            let (parsed, mut diagnostics) = (found.is_some(), found.unwrap_or_default());
            let markers = self.remaining_markers(&file, text.as_deref().unwrap_or_default());
            if !markers.is_empty() {
                diagnostics.retain(|it| it.source != MARKER_SOURCE);
                diagnostics.extend(markers.iter().map(|it| diagnostic(&file.path, it.into())));
                diagnostics.sort_by_key(|it| it.line);
            }
            report.files.push(FileDiagnostics {
                path: file.path,
                diagnostics,
                unchecked,
                parsed,
                has_types,
            });
        }
        Ok(report)
    }

    /// Returns whether a file's `#!` line names a known language.
    fn is_script(&self, path: &RelPath) -> bool {
        let has_language = |file: Location| {
            let bytes = self.vfs.read(&file).ok()?.bytes;
            let head = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_FIRST_LINE_BYTES)]);
            syntax::Language::of_text(&file.real, &head)
        };
        syntax::may_be_script(path.as_path())
            && self
                .resolve_listed(path)
                .ok()
                .and_then(has_language)
                .is_some()
    }

    /// Chooses the unmerged files, source files and data files, and notes in `report` what is left out.
    fn files_to_check(
        &self,
        target: Option<&Location>,
        is_source: impl Fn(&RelPath) -> bool,
        report: &mut DiagnosticsReport,
    ) -> Result<Vec<Location>> {
        let (paths, unmerged): (BTreeSet<RelPath>, BTreeSet<RelPath>) = match target {
            None => {
                let status = self.git_status(None).map_err(|error| {
                    let cause = error.message.trim_end_matches('.');
                    Error::new(
                        error.kind,
                        format!("{cause}. Name a file or a folder to check"),
                    )
                })?;
                let unmerged = status.entries.iter().filter(|it| it.is_conflict());
                let unmerged = unmerged.map(|it| it.path.clone()).collect();
                (
                    status.entries.into_iter().map(|it| it.path).collect(),
                    unmerged,
                )
            }
            Some(folder) if folder.real.is_dir() => {
                let listing = self.list(Some(folder), &[])?;
                let paths = listing.files().map(|(path, _)| path.clone());
                (paths.collect(), self.unmerged_files(folder))
            }
            Some(file) => return self.read_file(file).map(|_| vec![file.clone()]),
        };
        let existing = |path: &RelPath| {
            self.resolve_listed(path)
                .ok()
                .filter(|file| file.real.is_file())
        };
        let (mut wanted, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|it| {
            unmerged.contains(it) || is_source(it) || syntax::is_data(it.as_path())
        });
        let unparsed = others
            .iter()
            .filter(|it| syntax::is_unparsed_source(it.as_path()) && existing(it).is_some());
        report.omitted.add(
            OmissionReason::UnparsedLanguage,
            unparsed.map(|it| self.show(it)),
        );
        wanted.sort_by_cached_key(|it| (!unmerged.contains(it), !is_source(it)));
        let mut wanted = wanted.iter();
        let mut files = Vec::from_iter(
            wanted
                .by_ref()
                .filter_map(existing)
                .take(DiagnosticsReport::MAX_FILES),
        );
        report.left_out = wanted.count();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Returns `None` if nothing parsed the file. `text` is `None` if it could not be read.
    fn syntax_errors(
        &self,
        file: &Location,
        text: Option<&str>,
        omitted: &mut Omissions,
    ) -> Option<Vec<Diagnostic>> {
        let reason = match text.map(|it| syntax::syntax_errors(&file.real, &without_masks(it))) {
            Some(Ok(errors)) => {
                return Some(
                    errors
                        .into_iter()
                        .map(|it| diagnostic(&file.path, it))
                        .collect(),
                );
            }
            Some(Err(syntax::Error::NoGrammar)) => return None,
            Some(Err(_)) => OmissionReason::TooLargeToCheck,
            None => OmissionReason::Unreadable,
        };
        omitted.add(reason, [self.show(&file.path)]);
        None
    }
}
