//! One file of a diff, as a reply shows it. One line replaces the four of git's file header.

use git::{FileDiff, Lines, Withheld};
use protocol::methods::mcp::Style;
use workspace::Request;
use workspace::text::count;

use super::hunks::{self, Side};
use super::scope;
use super::wording::counts;
use crate::styled::Styled;

/// The hunks of a larger data file keep git's headers, since parsing it would delay the reply.
const MAX_LABELLED_DATA_BYTES: usize = 2 << 20;

pub(super) struct FilePatch<'a> {
    pub file: &'a FileDiff,
    /// The letter and the path.
    pub title: String,
    /// What follows the title: counts, a change of mode, or why there is no patch.
    facts: String,
    pub hunks: String,
}

impl<'a> FilePatch<'a> {
    /// With `only`, it keeps the hunks that touch those lines of that version.
    pub fn new(request: &Request, file: &'a FileDiff, only: Option<&(Side, Lines)>) -> Self {
        let from = file
            .from
            .as_ref()
            .map_or_else(String::new, |from| format!("{} -> ", request.show(from)));
        let patch = vfs::text::decode(file.patch.as_deref().unwrap_or_default()).text;
        let field = |name: &str| {
            patch
                .lines()
                .take(3)
                .find_map(|line| line.strip_prefix(name))
        };
        let mut facts = match file.patch {
            Err(Withheld::Denied) => " (on the deny list)".to_owned(),
            Err(Withheld::TooLarge) => " (too large to compare)".to_owned(),
            Err(Withheld::Unmerged) => String::new(),
            _ if file.binary => " (binary)".to_owned(),
            _ => counts(file.added, file.removed),
        };
        if file.unmerged {
            facts += " (unmerged)";
        }
        if let Some((old, new)) = field("old mode ").zip(field("new mode ")) {
            facts += &format!(" (mode {old} -> {new})");
        }
        let (mut hunks, mut wanted, mut passed_over) = (String::new(), false, 0);
        for line in patch.split_inclusive('\n') {
            if line.starts_with("@@ ") {
                wanted = only.is_none_or(|(side, lines)| hunks::touches(line, *side, lines));
                passed_over += usize::from(!wanted);
            }
            wanted &= !line.starts_with("diff ");
            hunks.extend(wanted.then_some(line));
        }
        if let Some((Side::Old, lines)) = only.filter(|_| file.status == 'D') {
            hunks = hunks::part_of_deletion(&hunks, lines);
            facts += &format!(" (only lines {}-{} shown)", lines.start(), lines.end());
        } else if let Some((side, lines)) = only.filter(|_| passed_over > 0) {
            facts += &format!(
                " ({} outside {}lines {}-{} left out)",
                count(passed_over, "hunk"),
                if *side == Side::Old { "the old " } else { "" },
                lines.start(),
                lines.end()
            );
        }
        Self {
            file,
            title: format!("{} {from}{}", file.status, request.show(&file.path)),
            facts,
            hunks,
        }
    }

    pub fn labelled(&self, request: &Request, newer: Option<&str>) -> Option<String> {
        let bytes = scope::content(request, &self.file.path, newer).ok()?;
        if bytes.len() > MAX_LABELLED_DATA_BYTES && syntax::has_keys(self.file.path.as_path()) {
            return None;
        }
        let text = vfs::text::decode(&bytes).text;
        hunks::label(
            &self.hunks,
            &text,
            &*request.outline(&self.file.path, &text).ok()?,
        )
    }

    pub fn heading(&self) -> String {
        format!("{}{}", self.title, self.facts)
    }
}

pub(super) fn push_patch(reply: &mut Styled, heading: &str, hunks: &str) {
    reply.push_line(Style::Heading, heading);
    for line in hunks.split_terminator('\n') {
        match line.as_bytes().first() {
            Some(b'+') => reply.push_line(Style::Added, line),
            Some(b'-') => reply.push_line(Style::Removed, line),
            Some(b'@') => reply.push_line(Style::Label, line),
            _ => reply.text.extend([line, "\n"]),
        }
    }
}
