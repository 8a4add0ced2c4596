//! Plans all the edits that one call makes to the keys of one file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::change::{Change, Entries, Fate, Operation, Refusal, Splice, join, overlap};
use super::entry::Site;
use super::verify::verify;
use super::{block, flow};
use crate::data::format::Format;
use crate::data::layout::{fills_its_lines, line_start, next_line};
use crate::data::parse::parse;
use crate::data::path;
use crate::data::tree::{Style, Tree};
use crate::error::Error;
use crate::outline::Outline;
use crate::symbol::Symbol;

/// A data file that is being edited. All edits refer to its text as it was before any of them.
pub struct DataFile<'a> {
    path: PathBuf,
    format: Format,
    text: &'a str,
    tree: Tree,
    outline: Outline,
}

/// One edit of a key. Several `entries` are the parts of one TOML table.
pub struct KeyEdit<'a> {
    pub number: usize,
    /// The path that was asked for.
    pub key: &'a str,
    /// They are symbols of the file's own outline.
    pub entries: Vec<&'a Symbol>,
    pub operation: Operation<'a>,
}

/// The first and last of some nodes that follow each other.
type Run = (usize, usize);

impl<'a> DataFile<'a> {
    pub fn parse(path: &Path, text: &'a str) -> Result<Self, Error> {
        let format = Format::of(path).ok_or(Error::NoGrammar)?;
        let tree = parse(format, text)?;
        Ok(Self {
            path: path.to_owned(),
            format,
            text,
            outline: tree.outline(text),
            tree,
        })
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// Returns whether several entries with one path make up one value, instead of repeating a key.
    pub fn merges_entries(&self) -> bool {
        self.format == Format::Toml
    }

    /// Returns the splices, in order, that make all of `edits`.
    pub fn splices(&self, edits: &[KeyEdit]) -> Result<Vec<Splice>, Refusal> {
        let mut changes = BTreeMap::new();
        for edit in edits {
            self.add(edit, &mut changes)?;
        }
        self.keep_final_scalar(&mut changes);
        let (text, tree) = (self.text, &self.tree);
        let containers: BTreeSet<_> = (changes.keys().map(|&at| &tree.nodes[at]))
            .map(|node| (node.parent, node.style == Style::Flow))
            .collect();
        // Where an inner and an outer entry both add a line at one place, the inner comes first.
        let splices = containers.into_iter().rev().flat_map(|it| match it {
            (parent, true) => flow::splices(text, tree, parent, &changes),
            (parent, false) => block::splices(self.format, text, tree, parent, &changes),
        });
        let splices = join(splices.collect())?;
        if tree.error.is_none() && !splices.is_empty() {
            verify((&self.path, self.format), text, tree, &changes, &splices)?;
        }
        Ok(splices)
    }

    fn add(&self, edit: &KeyEdit, changes: &mut BTreeMap<usize, Change>) -> Result<(), Refusal> {
        let refuse = |reason| Refusal {
            edit: edit.number,
            reason,
        };
        let index = |it: &Symbol| self.outline.symbols().element_offset(it);
        let runs = self.outline.runs(&edit.entries).into_iter();
        let runs = Vec::from_iter(runs.filter_map(|(first, last)| index(first).zip(index(last))));
        let (Some(&(first, _)), Some(&(_, last))) = (runs.first(), runs.last()) else {
            return Ok(());
        };
        if (self.tree.error).is_some_and(|at| self.tree.nodes[last].bytes.end > at) {
            let reason =
                "a syntax error hides the end of that key. Quote the text, or name its lines";
            return Err(refuse(reason.to_owned()));
        }
        let fates = match edit.operation {
            Operation::InsertBefore(new) | Operation::InsertAfter(new) => {
                let is_before = matches!(edit.operation, Operation::InsertBefore(_));
                let at = if is_before { first } else { last };
                let new = self.site(at, edit.key).inserted(new).map_err(refuse)?;
                let change = changes.entry(at).or_default();
                change.edit = edit.number;
                match is_before {
                    true => change.before.push(new),
                    false => change.after.push(new),
                }
                return Ok(());
            }
            Operation::Delete => vec![""; runs.len()],
            Operation::Replace(new) => self.share_out(new, &runs),
        };
        for (&(first, last), new) in runs.iter().zip(fates) {
            let fate = match new.trim() {
                "" => Fate::Deleted,
                _ if self.is_unchanged((first, last), new) => continue,
                _ => Fate::Replaced(
                    self.site(first, edit.key)
                        .replacement(new)
                        .map_err(refuse)?,
                ),
            };
            // Between brackets, each further entry is deleted with its own comma.
            let is_flow = self.tree.nodes[first].style == Style::Flow;
            let parent = self.tree.nodes[first].parent;
            let rest =
                (first + 1..=last).filter(|&at| is_flow && self.tree.nodes[at].parent == parent);
            for (at, fate) in [(first, fate)]
                .into_iter()
                .chain(rest.map(|at| (at, Fate::Deleted)))
            {
                let change = changes.entry(at).or_default();
                if !matches!(change.fate, Fate::Kept) {
                    return Err(overlap(change.edit, edit.number));
                }
                (change.edit, change.fate) = (edit.number, fate);
                change.last = Some(last).filter(|_| !is_flow);
            }
        }
        Ok(())
    }

    /// A YAML block scalar that ends the file has no final line end, and would gain one from
    /// whatever is added below it.
    fn keep_final_scalar(&self, changes: &mut BTreeMap<usize, Change>) -> Option<()> {
        let (text, nodes) = (self.text, &self.tree.nodes);
        let ends_file = |at: usize| !text[nodes[at].bytes.end..].contains('\n');
        let last = (nodes.len().checked_sub(1)).filter(|_| self.format == Format::Yaml)?;
        let mut at_end = changes.iter().filter(|it| ends_file(*it.0)).map(|it| it.1);
        let edit = at_end.clone().find(|it| !it.after.is_empty())?.edit;
        let is_kept = at_end.all(|it| matches!(it.fate, Fate::Kept));
        let new = block::with_strip_indicator(text, &nodes[last]).filter(|_| is_kept)?;
        let change = changes.entry(last).or_default();
        change.edit = edit;
        change.fate = Fate::Replaced(Entries {
            text: new.replace("\r\n", "\n"),
            tail: String::new(),
        });
        Some(())
    }

    fn site(&self, at: usize, key: &str) -> Site<'_> {
        let own = Vec::from_iter(path::prefixes(
            &self.outline.key_path(&self.outline.symbols()[at]),
        ));
        let is_asked = |it: &String| path::flatten(it) == path::flatten(key);
        Site {
            extra_steps: own.iter().rev().position(is_asked).unwrap_or(0),
            format: self.format,
            text: self.text,
            tree: &self.tree,
            at,
        }
    }

    fn bytes(&self, (first, last): Run) -> Range<usize> {
        self.tree.nodes[first].bytes.start..self.tree.nodes[last].bytes.end
    }

    /// Returns whether `new` is the run's own text, or all of its lines.
    fn is_unchanged(&self, run: Run, new: &str) -> bool {
        let (text, bytes) = (self.text, self.bytes(run));
        let is_same = |old: &str| old.trim().lines().eq(new.trim().lines());
        is_same(&text[bytes.clone()])
            || fills_its_lines(text, &bytes)
                && is_same(&text[line_start(text, bytes.start)..next_line(text, bytes.end)])
    }

    /// Splits the new text of a table that is spread over the file, so that each part stays where
    /// it is. A part starts at the line with its header or key, and is empty if there is none.
    fn share_out<'n>(&self, new: &'n str, runs: &[Run]) -> Vec<&'n str> {
        let head = |at: usize| {
            let node = &self.tree.nodes[at];
            &self.text[node.bytes.start..node.head_end]
        };
        let (mut parts, mut rest, mut owner) = (vec![""; runs.len()], new, 0);
        for (position, run) in runs.iter().enumerate().skip(1) {
            // The tables of an array share a header, and those of the part before keep theirs.
            let (first, last) = runs[owner];
            let parent = self.tree.nodes[first].parent;
            let is_twin =
                |at: &usize| self.tree.nodes[*at].parent == parent && head(*at) == head(run.0);
            let starts = rest.split_inclusive('\n').scan(0, |end, line| {
                *end += line.len();
                Some((*end - line.len(), line))
            });
            let mut starts = starts.filter(|(_, line)| line.trim_start().starts_with(head(run.0)));
            if let Some((start, _)) = starts.nth((first..=last).filter(is_twin).count()) {
                (parts[owner], rest) = rest.split_at(start);
                owner = position;
            }
        }
        parts[owner] = rest;
        parts
    }
}
