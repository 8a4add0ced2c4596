//! Words `diagnostics`: errors, then warnings, then what was checked by what.

use std::collections::BTreeMap;

use lsp::{Diagnostic, Severity};
use vfs::RelPath;
use workspace::text::{abridged_list, count};
use workspace::{
    DiagnosticsReport, FileDiagnostics, ImporterCheck, MARKER_SOURCE, Request, Result,
};

use crate::budget::{self, Page};
use crate::omissions;

const NAMED_FILES: usize = 3;

/// Says why no language server checked a file, or returns `None` if one did.
pub fn why_unchecked(file: &FileDiagnostics) -> Option<String> {
    let extent = if file.parsed {
        "syntax only"
    } else {
        "not checked"
    };
    Some(format!("{extent}: {}", file.unchecked.as_ref()?))
}

/// Lists what else limits a report.
pub fn diagnostics_notes(request: &Request, report: &DiagnosticsReport) -> Vec<String> {
    let mut notes = report.caveats.clone();
    if report.left_out > 0 {
        let (left_out, limit) = (count(report.left_out, "file"), DiagnosticsReport::MAX_FILES);
        notes.push(format!(
            "left out {left_out} past the first {limit}; name a file or a smaller folder"
        ));
    }
    if let (Some((_, errors @ 1..)), [file]) = (&report.part, &report.files[..]) {
        notes.push(format!(
            "{} elsewhere in {}",
            count(*errors, "error"),
            request.show(&file.path)
        ));
    }
    notes
}

pub(super) fn text(request: &Request, target: Option<&str>, page: Page) -> Result<String> {
    let report = request.diagnostics(target)?;
    if report.files.is_empty() && report.importers.files.is_empty() {
        let deleted = count(report.deleted, "deleted file");
        return Ok(match (target, omissions::list(&report.omitted)) {
            (Some(_), _) => omissions::claim("no source files there", &report.omitted),
            _ if report.deleted == 0 => {
                omissions::claim("no source files have changed since HEAD", &report.omitted)
            }
            (_, Some(skipped)) => format!("nothing was checked for {deleted}; skipped {skipped}"),
            (_, None) => format!(
                "no source files have changed since HEAD but {deleted}, which nothing imports"
            ),
        });
    }
    let mut listed: Vec<_> = report
        .diagnostics()
        .filter(|(_, it)| it.severity != Severity::Hint)
        .collect();
    listed.sort_by_key(|(_, it)| it.severity);
    let line = |(path, found): &(&RelPath, &Diagnostic)| {
        // A syntax error has no column, and its message says what it is.
        let label = found
            .column
            .map_or_else(String::new, |_| format!("{}: ", found.severity.name()));
        format!(
            "{}:{} {label}{}",
            request.show(path),
            found.line,
            found.message
        )
    };
    let mut text = String::new();
    let (shown, total) = (
        budget::push_lines(&mut text, page.budget, page.select(&listed).map(line)),
        listed.len(),
    );
    if shown < total {
        text += &format!("{shown} of {total} shown{}\n", page.next_call(shown, total));
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in &report.files {
        groups
            .entry((!file.has_types, why_unchecked(file)))
            .or_default()
            .push(file);
    }
    let summaries = groups
        .into_iter()
        .map(|((_, why), files)| summary(request, &report, why, &files));
    let skipped = omissions::list(&report.omitted).map(|it| format!("skipped {it}"));
    let notes = diagnostics_notes(request, &report)
        .into_iter()
        .chain(skipped);
    let summaries = summaries.chain(importers_summary(request, &report.importers));
    Ok(text + &Vec::from_iter(summaries.chain(notes)).join("\n"))
}

fn importers_summary(request: &Request, importers: &ImporterCheck) -> Option<String> {
    let files = Some(&importers.files).filter(|it| !it.is_empty())?;
    let errors = count(files.iter().map(|it| it.1.diagnostics.len()).sum(), "error");
    let names = abridged_list(files.iter().map(|it| request.show(&it.0)), NAMED_FILES);
    let summary = format!("{errors} in {} ({names})", count(files.len(), "importer"));
    Some(match importers.older_errors {
        0 => summary,
        older => format!(
            "{summary}, besides {older} that the changes did not cause; name a file to list those"
        ),
    })
}

/// Sums up files that were all checked by a server, or all left unchecked for the reason `why`.
fn summary(
    request: &Request,
    report: &DiagnosticsReport,
    why: Option<String>,
    files: &[&FileDiagnostics],
) -> String {
    let number = |severity| {
        files
            .iter()
            .flat_map(|it| &it.diagnostics)
            .filter(|it| it.severity == severity)
            .count()
    };
    let part = report
        .part
        .as_ref()
        .map_or_else(String::new, |(part, _)| part.to_string());
    let names = match files.len() {
        ..=NAMED_FILES => {
            Vec::from_iter(files.iter().map(|it| request.show(&it.path) + &part)).join(", ")
        }
        many => count(many, "file"),
    };
    let errors = number(Severity::Error);
    let found = files.iter().flat_map(|it| &it.diagnostics);
    let markers = found.filter(|it| it.source == MARKER_SOURCE).count();
    let syntax_counts = || {
        let counts = [
            (markers, "conflict marker"),
            (errors - markers, "syntax error"),
            (number(Severity::Warning), "possible syntax error"),
        ];
        let present = Vec::from_iter(
            counts
                .iter()
                .filter(|it| it.0 > 0)
                .map(|it| count(it.0, it.1)),
        );
        match present.is_empty() {
            true => count(0, "syntax error"),
            false => present.join(", "),
        }
    };
    match (why, &files[0].unchecked) {
        (_, Some(why)) if why.is_temporary() => {
            format!("not ready, so {names} may have type errors: {why}")
        }
        (_, Some(_)) if files[0].parsed && !files[0].has_types => {
            format!("{} in {names}", syntax_counts())
        }
        (_, Some(why)) if files[0].parsed => format!(
            "{} in {names}; types were not checked: {why}",
            syntax_counts()
        ),
        (_, Some(why)) if markers > 0 => format!(
            "{} in {names}; nothing else was checked: {why}",
            syntax_counts()
        ),
        (Some(why), _) => format!("{names} {why}"),
        (None, _) => {
            let mut counts = vec![count(errors, "error")];
            for (severity, noun) in [
                (Severity::Warning, "warning"),
                (Severity::Hint, "unlisted hint"),
            ] {
                counts.extend((number(severity) > 0).then(|| count(number(severity), noun)));
            }
            let servers = Vec::from_iter(report.servers.iter().cloned()).join(", ");
            format!("{} in {names} ({servers})", counts.join(", "))
        }
    }
}
