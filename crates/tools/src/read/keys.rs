//! The keys of a data file. One that shares its lines with others is shown without them.

use syntax::{Lines, Outline, Symbol, fills_its_lines};
use workspace::text::{count, line_count};
use workspace::{Document, part_location};

use super::definitions::Definitions;
use super::excerpt::Excerpt;
use super::reader::Reader;
use crate::budget::size;
use crate::memory::PathList;

/// The words and numbers of a header and a notice take at most this.
const WORDING_BYTES: usize = 140;

pub(super) enum Keys {
    Lines(Definitions),
    Fragments(Fragments),
    List(PathList),
}

/// Each has its key's path, its first line and its text.
pub(super) struct Fragments {
    pub document: Document,
    name: String,
    parts: Vec<(String, usize, String)>,
}

impl Keys {
    /// `entries` are what `name` was found to mean.
    pub fn of(
        reader: &Reader,
        document: Document,
        outline: &Outline,
        name: &str,
        entries: &[&Symbol],
    ) -> Self {
        let runs = outline.runs(entries);
        let bytes = |&(first, last): &(&Symbol, &Symbol)| first.bytes.start..last.bytes.end;
        if runs
            .iter()
            .all(|run| fills_its_lines(&document.text, &bytes(run)))
        {
            let whole = Excerpt::whole(document);
            let excerpt = |&(first, last): &(&Symbol, &Symbol)| match first == last {
                true => whole.keys(&outline.qualified_name(first), first, last),
                false => whole.keys(name, first, last),
            };
            return Self::Lines(Definitions::new(
                name,
                runs.iter().map(excerpt).collect(),
                None,
            ));
        }
        if let (true, [only]) = (reader.arguments.fold, entries)
            && let Some(list) = list(&document, outline, Some(only))
        {
            return Self::List(list);
        }
        let part = |run: &(&Symbol, &Symbol)| {
            let text = document.text[bytes(run)].to_owned();
            (outline.qualified_name(run.0), run.0.start_line, text)
        };
        Self::Fragments(Fragments {
            parts: runs.iter().map(part).collect(),
            name: name.to_owned(),
            document,
        })
    }
}

/// Lists the entries in `parent`, or at the top, if they share one line and so cannot be folded.
pub(super) fn list(
    document: &Document,
    outline: &Outline,
    parent: Option<&Symbol>,
) -> Option<PathList> {
    let entries = Vec::from_iter(outline.entries(parent));
    let first = entries.first()?;
    if first.start_line != entries.last()?.end_line || fills_its_lines(&document.text, &first.bytes)
    {
        return None;
    }
    let row = |it: &&Symbol| {
        format!(
            "#{} {}",
            outline.qualified_name(it),
            size(it.bytes.len() as u64)
        )
    };
    let key = parent.map(|it| format!("#{}", outline.qualified_name(it)));
    let total = count(
        entries.len(),
        if first.kind == syntax::Kind::Key {
            "key"
        } else {
            "item"
        },
    );
    Some(PathList {
        header: format!(
            "==> {}{} ({total} on one line)",
            document.name,
            key.unwrap_or_default()
        ),
        rows: entries.iter().map(row).collect(),
        next_cursor: None,
    })
}

impl Fragments {
    fn wording(&self, key: &str) -> usize {
        2 * (self.document.name.len() + key.len()) + WORDING_BYTES
    }

    pub fn want(&self) -> usize {
        self.parts
            .iter()
            .map(|(key, _, text)| self.wording(key) + text.len())
            .sum()
    }

    /// `skip` counts the bytes of all the parts together.
    pub fn render(&self, reader: &Reader, budget: usize) -> String {
        let (file, total) = (
            &self.document.name,
            self.parts.iter().map(|it| it.2.len()).sum::<usize>(),
        );
        let (mut reply, mut passed) = (String::new(), 0);
        for (key, line, text) in &self.parts {
            let start = text.floor_char_boundary(reader.skip().saturating_sub(passed));
            let left = budget.saturating_sub(reply.len() + self.wording(key));
            let end = text.floor_char_boundary(start + left.max(WORDING_BYTES));
            let (lines, last) = (line_count(text), line + line_count(text) - 1);
            if start < end {
                reply += &format!(
                    "==> {file}:{line}-{last} #{key} (without its neighbours)\n{}\n",
                    &text[start..end]
                );
            }
            if end < text.len() {
                let (name, next) = (&self.name, passed + end);
                return reply
                    + &format!(
                        "[cut after byte {next} of {total}; read {file}#{name} with skip={next}, or with fold for its keys]"
                    );
            }
            let location = self.document.location.as_ref().filter(|_| start == 0);
            let location = location.map(|it| part_location(it, key));
            (reader.memory).record_shown(
                reader.request,
                location.as_ref(),
                &Lines::new(text),
                lines,
                vec![1..=lines],
            );
            passed += text.len();
        }
        match reply.is_empty() {
            true => format!("==> {file}#{} has only {total} bytes", self.name),
            false => reply,
        }
    }
}
