//! Checks a text without a language server: its syntax, and the markers that a merge left in it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use lsp::{Diagnostic, Severity};
use syntax::{ConflictMarker, ErrorKind, Lines, SyntaxError};
use vfs::{Location, RelPath};

use crate::Request;

/// The `source` of a diagnostic that is a conflict marker.
pub const MARKER_SOURCE: &str = "git";
const MERGED_REVISIONS: [&str; 4] = ["HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"];

impl Request<'_> {
    /// Returns the files at or under `place` that git lists as unmerged.
    pub(super) fn unmerged_files(&self, place: &Location) -> BTreeSet<RelPath> {
        let path = self.repository_path(place.clone());
        let status = self.git_status(Some(&path).filter(|it| !it.is_root()));
        let entries = status.into_iter().flat_map(|it| it.entries);
        entries
            .filter(|it| it.is_conflict())
            .map(|it| it.path)
            .collect()
    }

    /// Returns the conflict markers in `text`, if git lists its file as unmerged.
    pub(super) fn remaining_markers(&self, file: &Location, text: &str) -> Vec<ConflictMarker> {
        let mut markers = syntax::conflict_markers(text);
        if markers.is_empty() || self.unmerged_files(file).is_empty() {
            return Vec::new();
        }
        // What was committed, such as the `=======` under a title, did not come from this merge.
        let path = self.repository_path(file.clone());
        let in_context = |lines: &Lines, marker: &ConflictMarker| {
            [marker.line - 1, marker.line].map(|line| lines.get(line).to_owned())
        };
        let mut committed = HashSet::new();
        for bytes in MERGED_REVISIONS
            .iter()
            .flat_map(|rev| self.git_file(rev, &path))
        {
            let text = vfs::text::decode(&bytes).text;
            let lines = Lines::new(&text);
            committed.extend(
                syntax::conflict_markers(&text)
                    .iter()
                    .map(|it| in_context(&lines, it)),
            );
        }
        let lines = Lines::new(text);
        markers.retain(|it| !committed.contains(&in_context(&lines, it)));
        markers
    }
}

/// Puts a plain value in place of each masked secret, whose marker would break a file of settings.
pub(super) fn without_masks(text: &str) -> Cow<'_, str> {
    let (mut plain, mut copied) = (String::new(), 0);
    for marker in secrets::markers(text) {
        plain.extend([&text[copied..marker.start], "1"]);
        copied = marker.end;
    }
    match copied {
        0 => text.into(),
        _ => (plain + &text[copied..]).into(),
    }
}

pub(super) fn diagnostic(file: &RelPath, error: SyntaxError) -> Diagnostic {
    let SyntaxError {
        line,
        end_line,
        message,
        kind,
    } = error;
    let (parser, doubt) = match syntax::is_data(file.as_path()) {
        true => ("parser", "the file may be a template"),
        false => ("tree-sitter", "the grammar may be at fault"),
    };
    let extent = match end_line > line {
        true => format!(" to line {end_line}"),
        false => String::new(),
    };
    let (severity, message, source) = match kind {
        ErrorKind::ConflictMarker => (Severity::Error, message, MARKER_SOURCE),
        ErrorKind::Unpaired | ErrorKind::Certain => {
            (Severity::Error, format!("syntax error: {message}"), parser)
        }
        ErrorKind::Possible => (
            Severity::Warning,
            format!("possible syntax error: {message}{extent}; {doubt}"),
            parser,
        ),
    };
    Diagnostic {
        line,
        column: None,
        severity,
        message,
        source: source.to_owned(),
        code: None,
    }
}
