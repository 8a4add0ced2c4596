//! Diagnostics: a server's where one can answer, and else syntax errors, never passed off as more.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use lsp::{Diagnostic, Severity, Unavailable};
use vfs::{Location, RelPath};

use crate::target::{self, Part, Target};
use crate::text::{LineRange, count, line_count};
use crate::{Call, Error, Kind, Result, budget, code};

/// The most files that one call checks.
const MAX_FILES: usize = 200;
const NAMED_FILES: usize = 3;

pub struct Survey {
    /// By path.
    pub files: Vec<FileReport>,
    /// How many more there were to check.
    pub left_out: usize,
    pub notes: Vec<String>,
    servers: BTreeSet<String>,
    /// What follows the file's name when only a part of it was asked for: `:10-40` or `#name`.
    part: String,
}

pub struct FileReport {
    pub path: RelPath,
    diagnostics: Vec<Diagnostic>,
    /// Why no server checked it.
    pub unchecked: Option<Unavailable>,
    /// Whether a grammar did instead.
    parsed: bool,
}

impl FileReport {
    pub fn why_unchecked(&self) -> Option<String> {
        let extent = if self.parsed {
            "syntax only"
        } else {
            "not checked"
        };
        Some(format!("{extent}: {}", self.unchecked.as_ref()?))
    }
}

impl Survey {
    pub fn diagnostics(&self) -> impl Iterator<Item = (&RelPath, &Diagnostic)> {
        self.files
            .iter()
            .flat_map(|file| file.diagnostics.iter().map(|found| (&file.path, found)))
    }
}

/// Checks a file or a part of one, the source files of a folder, or those changed since HEAD.
pub fn survey(call: &Call, target: Option<&str>) -> Result<Survey> {
    let (location, part) = match target
        .map(|target| target::parse(&call.vfs, target))
        .transpose()?
    {
        None => (None, None),
        Some(Target::Path {
            location,
            rev: None,
            part,
        }) => (Some(location), part),
        Some(Target::Definitions(name)) => (
            Some(target::file_defining(call, &name)?),
            Some(Part::Symbol(name)),
        ),
        Some(_) => {
            return Err(Error::new(
                Kind::BadParams,
                "diagnostics takes a file, a.rs:10-40, a symbol, a folder, or no target for the changed files",
            ));
        }
    };
    let Some((file, part)) = location.as_ref().zip(part) else {
        return survey_files(call, location.as_ref());
    };
    let (label, ranges) = lines_of(call, file, &part)?;
    let mut survey = survey_files(call, Some(file))?;
    survey.part = label;
    let is_inside = |found: &Diagnostic| {
        ranges
            .iter()
            .any(|range| (range.first..=range.last).contains(&found.line))
    };
    for report in &mut survey.files {
        let outside = report.diagnostics.extract_if(.., |found| !is_inside(found));
        let errors = outside
            .filter(|found| found.severity == Severity::Error)
            .count();
        if errors > 0 {
            survey.notes.push(format!(
                "{} elsewhere in {}",
                count(errors, "error"),
                call.show(&file.path)
            ));
        }
    }
    Ok(survey)
}

/// How a part is shown, and its lines. A name stands for every symbol that it may mean.
fn lines_of(call: &Call, file: &Location, part: &Part) -> Result<(String, Vec<LineRange>)> {
    let name = call.show(&file.path);
    match part {
        Part::Lines(range) => {
            let total = line_count(&vfs::text::decode(&call.read_file(file)?.bytes).text);
            let shown = range.within(total, &name)?;
            // An error at the end of the file may be put on the line after the last.
            let last = if shown.last == total {
                usize::MAX
            } else {
                shown.last
            };
            Ok((
                format!(":{}-{}", shown.first, shown.last),
                vec![LineRange { last, ..shown }],
            ))
        }
        Part::Symbol(symbol) => {
            let source = code::Source::read(call, file)?;
            let found = code::find(&source.outline, &name, symbol)?;
            let lines = |it: &&syntax::Symbol| LineRange {
                first: it.start_line,
                last: it.end_line,
            };
            Ok((format!("#{symbol}"), found.iter().map(lines).collect()))
        }
    }
}

fn survey_files(call: &Call, target: Option<&Location>) -> Result<Survey> {
    let (files, results, left_out) = super::with_servers(call, |servers, lsp| {
        let is_source = |path: &RelPath| {
            let path = path.as_path();
            syntax::Language::of(path).is_some_and(|language| language.is_code())
                || lsp
                    .setup
                    .specs
                    .iter()
                    .any(|spec| spec.language_of(path).is_some())
        };
        let (files, left_out) = choose(call, target, is_source)?;
        let results = servers.diagnostics(lsp, &files);
        Ok::<_, Error>((files, results, left_out))
    })??;
    call.check_cancelled()?;
    let mut survey = Survey {
        files: Vec::new(),
        left_out,
        notes: Vec::new(),
        servers: BTreeSet::new(),
        part: String::new(),
    };
    for (file, result) in files.into_iter().zip(results) {
        let (diagnostics, unchecked) = match result {
            Ok(checked) => {
                survey.servers.insert(checked.server);
                survey.notes.extend(
                    checked
                        .caveat
                        .filter(|caveat| !survey.notes.contains(caveat)),
                );
                (Some(checked.diagnostics), None)
            }
            Err(why) => (syntax_errors(call, &file), Some(why)),
        };
        survey.files.push(FileReport {
            path: file.path,
            parsed: diagnostics.is_some(),
            diagnostics: diagnostics.unwrap_or_default(),
            unchecked,
        });
    }
    if left_out > 0 {
        survey.notes.push(format!(
            "left out {} past the first {MAX_FILES}; name a file or a smaller folder",
            count(left_out, "file")
        ));
    }
    Ok(survey)
}

fn choose(
    call: &Call,
    target: Option<&Location>,
    is_source: impl Fn(&RelPath) -> bool,
) -> Result<(Vec<Location>, usize)> {
    let mut paths: Vec<RelPath> = match target {
        None => changed_files(call)?,
        Some(folder) if folder.real.is_dir() => vfs::Scope::new(&call.vfs, Some(folder), &[])?
            .files()
            .map(|(path, _)| path.clone())
            .collect(),
        Some(file) => return call.read_file(file).map(|_| (vec![file.clone()], 0)),
    };
    paths.retain(is_source);
    paths.sort();
    paths.dedup();
    let mut paths = paths.iter();
    let exists = |path: &RelPath| {
        call.vfs
            .resolve_path(path.as_path())
            .ok()
            .filter(|file| file.real.is_file())
    };
    Ok((
        paths.by_ref().filter_map(exists).take(MAX_FILES).collect(),
        paths.len(),
    ))
}

fn changed_files(call: &Call) -> Result<Vec<RelPath>> {
    let status = call.git.status(None, call.cancel).map_err(|error| {
        let Error { kind, message } = error.into();
        Error::new(
            kind,
            format!(
                "{}. Name a file or a folder to check",
                message.trim_end_matches('.')
            ),
        )
    })?;
    Ok(status.entries.into_iter().map(|entry| entry.path).collect())
}

fn syntax_errors(call: &Call, file: &Location) -> Option<Vec<Diagnostic>> {
    let bytes = call.vfs.read(file).ok()?.bytes;
    let errors = syntax::syntax_errors(&file.real, &vfs::text::decode(&bytes).text).ok()?;
    let diagnostic = |error: syntax::SyntaxError| Diagnostic {
        line: error.line,
        column: None,
        severity: Severity::Error,
        message: format!("syntax error: {}", error.message),
        source: "tree-sitter".to_owned(),
        code: None,
    };
    Some(errors.into_iter().map(diagnostic).collect())
}

/// The `code` tool's reply: errors, then warnings, then what was checked by what.
pub(crate) fn text(
    call: &Call,
    target: Option<&str>,
    skip: usize,
    limit: usize,
    room: usize,
) -> Result<String> {
    let survey = survey(call, target)?;
    if survey.files.is_empty() {
        return Ok(if target.is_some() {
            "no source files there"
        } else {
            "no source files have changed since HEAD"
        }
        .to_owned());
    }
    let mut listed: Vec<_> = survey
        .diagnostics()
        .filter(|(_, found)| found.severity != Severity::Hint)
        .collect();
    listed.sort_by_key(|(_, found)| found.severity);
    let line = |(path, found): &(&RelPath, &Diagnostic)| {
        let label = if found.column.is_some() {
            format!("{}: ", found.severity.name())
        } else {
            String::new()
        };
        format!(
            "{}:{} {label}{}",
            call.show(path),
            found.line,
            found.message
        )
    };
    let mut text = String::new();
    let shown = budget::push_lines(
        &mut text,
        room,
        listed.iter().skip(skip).take(limit).map(line),
    );
    if shown < listed.len() {
        let next = skip.saturating_add(shown);
        let more = if next < listed.len() {
            format!("; skip={next} gets the next")
        } else {
            String::new()
        };
        let _ = writeln!(text, "{shown} of {} shown{more}", listed.len());
    }
    Ok(text + &summary(call, &survey).join("\n"))
}

fn summary(call: &Call, survey: &Survey) -> Vec<String> {
    let mut groups: BTreeMap<Option<String>, Vec<&FileReport>> = BTreeMap::new();
    for file in &survey.files {
        groups.entry(file.why_unchecked()).or_default().push(file);
    }
    let describe = |(why, files): (Option<String>, Vec<&FileReport>)| {
        let number = |severity| {
            files
                .iter()
                .flat_map(|file| &file.diagnostics)
                .filter(|found| found.severity == severity)
                .count()
        };
        let names = match files.len() {
            ..=NAMED_FILES => files
                .iter()
                .map(|file| call.show(&file.path) + &survey.part)
                .collect::<Vec<_>>()
                .join(", "),
            many => count(many, "file"),
        };
        match (why, &files[0].unchecked) {
            (_, Some(why)) if why.is_temporary() => {
                format!("not ready, so {names} may have type errors: {why}")
            }
            (_, Some(why)) if files[0].parsed => format!(
                "{} in {names}; types were not checked: {why}",
                count(number(Severity::Error), "syntax error")
            ),
            (Some(why), _) => format!("{names} {why}"),
            (None, _) => {
                let others = [
                    (Severity::Warning, "warning"),
                    (Severity::Hint, "unlisted hint"),
                ]
                .map(|(severity, noun)| (number(severity), noun));
                let others: String = others
                    .iter()
                    .filter(|(number, _)| *number > 0)
                    .map(|(number, noun)| format!(", {}", count(*number, noun)))
                    .collect();
                let servers: Vec<_> = survey.servers.iter().map(String::as_str).collect();
                format!(
                    "{}{others} in {names} ({})",
                    count(number(Severity::Error), "error"),
                    servers.join(", ")
                )
            }
        }
    };
    groups
        .into_iter()
        .map(describe)
        .chain(survey.notes.iter().cloned())
        .collect()
}
