//! Finds errors: a language server's where one can answer, and else syntax errors, marked as such.

use std::collections::BTreeSet;

use lsp::{Diagnostic, Severity, Unavailable};
use vfs::{Location, RelPath};

use super::symbols::find_symbols;
use super::target::{Part, Target};
use crate::text::{LineRange, line_count};
use crate::{Error, Request, Result};

#[derive(Default)]
pub struct DiagnosticsReport {
    /// The files that were checked, ordered by path.
    pub files: Vec<FileDiagnostics>,
    /// The number of files past [`Self::MAX_FILES`], which were not checked.
    pub left_out: usize,
    /// The servers that answered, and what they said limits their answers.
    pub servers: BTreeSet<String>,
    pub caveats: Vec<String>,
    /// The part of a file that was asked for, and the number of errors outside that part.
    pub part: Option<(Part, usize)>,
}

pub struct FileDiagnostics {
    pub path: RelPath,
    pub diagnostics: Vec<Diagnostic>,
    /// Why no server checked the file.
    pub unchecked: Option<Unavailable>,
    /// Whether a server or a grammar looked at the file.
    pub parsed: bool,
}

impl DiagnosticsReport {
    pub const MAX_FILES: usize = 200;

    pub fn diagnostics(&self) -> impl Iterator<Item = (&RelPath, &Diagnostic)> {
        self.files
            .iter()
            .flat_map(|file| file.diagnostics.iter().map(|found| (&file.path, found)))
    }
}

impl Request<'_> {
    /// Checks a file or a part of one, the source files of a folder, or those changed since HEAD.
    pub fn diagnostics(&self, target: Option<&str>) -> Result<DiagnosticsReport> {
        let (file, part) = match target.map(|target| self.target(target)).transpose()? {
            None => return self.check_files(None),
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
            .filter(|found| found.severity == Severity::Error)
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

    fn check_files(&self, target: Option<&Location>) -> Result<DiagnosticsReport> {
        let mut report = DiagnosticsReport::default();
        let (answers, files) = self.with_servers(|servers, call| {
            let is_source = |path: &RelPath| {
                syntax::Language::of(path.as_path()).is_some_and(|language| language.is_code())
                    || call
                        .setup
                        .specs
                        .iter()
                        .any(|spec| spec.language_of(path.as_path()).is_some())
            };
            let files;
            (files, report.left_out) = self.files_to_check(target, is_source)?;
            Ok::<_, Error>((servers.diagnostics(call, &files), files))
        })??;
        self.check_cancelled()?;
        for (file, answer) in files.into_iter().zip(answers) {
            let (diagnostics, unchecked) = match answer {
                Ok(checked) => {
                    report.servers.insert(checked.server);
                    report
                        .caveats
                        .extend(checked.caveat.filter(|it| !report.caveats.contains(it)));
                    (Some(checked.diagnostics), None)
                }
                Err(reason) => (self.syntax_errors(&file), Some(reason)),
            };
            report.files.push(FileDiagnostics {
                path: file.path,
                parsed: diagnostics.is_some(),
                diagnostics: diagnostics.unwrap_or_default(),
                unchecked,
            });
        }
        Ok(report)
    }

    /// Also returns how many files are past the limit.
    fn files_to_check(
        &self,
        target: Option<&Location>,
        is_source: impl Fn(&RelPath) -> bool,
    ) -> Result<(Vec<Location>, usize)> {
        let paths: BTreeSet<RelPath> = match target {
            None => {
                let status = self.git_status(None).map_err(|error| {
                    let cause = error.message.trim_end_matches('.');
                    Error::new(
                        error.kind,
                        format!("{cause}. Name a file or a folder to check"),
                    )
                })?;
                status.entries.into_iter().map(|entry| entry.path).collect()
            }
            Some(folder) if folder.real.is_dir() => self
                .list(Some(folder), &[])?
                .files()
                .map(|(path, _)| path.clone())
                .collect(),
            Some(file) => return self.read_file(file).map(|_| (vec![file.clone()], 0)),
        };
        let mut paths = paths.into_iter().filter(is_source);
        let existing = |path| {
            self.resolve_listed(&path)
                .ok()
                .filter(|file| file.real.is_file())
        };
        let files = paths
            .by_ref()
            .filter_map(existing)
            .take(DiagnosticsReport::MAX_FILES);
        Ok((files.collect(), paths.count()))
    }

    fn syntax_errors(&self, file: &Location) -> Option<Vec<Diagnostic>> {
        let bytes = self.vfs.read(file).ok()?.bytes;
        let errors = syntax::syntax_errors(&file.real, &vfs::text::decode(&bytes).text).ok()?;
        Some(errors.into_iter().map(from_syntax_error).collect())
    }
}

pub(super) fn from_syntax_error(error: syntax::SyntaxError) -> Diagnostic {
    Diagnostic {
        line: error.line,
        column: None,
        severity: Severity::Error,
        message: format!("syntax error: {}", error.message),
        source: "tree-sitter".to_owned(),
        code: None,
    }
}
