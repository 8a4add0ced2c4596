//! Finds the entries of TOML.
//!
//! Each header and each `key = value` is one node, named by all of its dotted key. So a table
//! whose parts are spread over the file has a node for each part.

use std::collections::HashMap;
use std::ops::Range;

use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};
use toml_parser::{ParseError, Source};

use super::path;
use super::tree::{MAX_DEPTH, Stop, Style, Tree};
use crate::symbol::Kind;

pub(super) fn parse(text: &str) -> Tree {
    let source = Source::new(text);
    let (mut events, mut error) = (Vec::<Event>::new(), None::<ParseError>);
    let mut guard = RecursionGuard::new(&mut events, MAX_DEPTH as u32);
    parse_document(&source.lex().into_vec(), &mut guard, &mut error);
    let stop = error.map(|it| it.unexpected().or(it.context()).map_or(0, |it| it.start()));
    let mut builder = Builder::default();
    let result = (events.iter())
        .take_while(|it| stop.is_none_or(|stop| it.span().start() < stop))
        .try_for_each(|event| builder.add(&source, event))
        .and(stop.map_or(Ok(()), |at| Err(Stop(at))));
    if let (Err(_), Some(table)) = (&result, builder.table) {
        builder.tree.nodes[table].bytes.end = text.len();
    }
    builder.tree.finish(text, result)
}

/// An array or an inline table that has not been closed.
struct Open {
    owner: usize,
    is_array: bool,
    count: usize,
}

#[derive(Default)]
struct Builder {
    tree: Tree,
    /// The parts of the dotted key that is being read, and where it or its header starts.
    keys: Vec<String>,
    start: Option<usize>,
    table: Option<usize>,
    open: Vec<Open>,
    /// The node whose value ended last.
    closed: Option<usize>,
    /// The number of tables so far in each array of tables, by its path.
    lengths: HashMap<String, usize>,
}

impl Builder {
    fn add(&mut self, source: &Source, event: &Event) -> Result<(), Stop> {
        let bytes = event.span().start()..event.span().end();
        match event.kind() {
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => self.start = Some(bytes.start),
            EventKind::SimpleKey => {
                let mut name = String::new();
                let raw = source.get(event).ok_or(Stop(bytes.start))?;
                raw.decode_key(&mut name, &mut ());
                self.keys.push(path::key(&name));
                self.start.get_or_insert(bytes.start);
            }
            EventKind::StdTableClose => self.header(bytes, false)?,
            EventKind::ArrayTableClose => self.header(bytes, true)?,
            EventKind::KeyValSep => {
                let (parent, style) = match self.open.last() {
                    Some(open) => (Some(open.owner), Style::Flow),
                    None => (self.table, Style::Block),
                };
                let name = std::mem::take(&mut self.keys).join(".");
                let head = self.start.take().unwrap_or(bytes.start)..bytes.end;
                self.tree.open(parent, name, (Kind::Key, style), head)?;
            }
            EventKind::Scalar => {
                let node = self.owner_of_value(bytes.start)?;
                self.close(node, bytes.end);
            }
            kind @ (EventKind::ArrayOpen | EventKind::InlineTableOpen) => {
                let owner = self.owner_of_value(bytes.start)?;
                self.open.push(Open {
                    owner,
                    is_array: kind == EventKind::ArrayOpen,
                    count: 0,
                });
            }
            EventKind::ArrayClose | EventKind::InlineTableClose => {
                let open = self.open.pop().ok_or(Stop(bytes.start))?;
                self.close(open.owner, bytes.end);
            }
            EventKind::ValueSep => {
                let node = self.closed.ok_or(Stop(bytes.start))?;
                self.tree.nodes[node].comma = Some(bytes.start);
            }
            _ => {}
        }
        Ok(())
    }

    /// A path through an array of tables leads into its latest table.
    fn header(&mut self, close: Range<usize>, is_array: bool) -> Result<(), Stop> {
        let (keys, mut name) = (std::mem::take(&mut self.keys), String::new());
        for (at, key) in keys.iter().enumerate() {
            path::push(&mut name, key);
            if is_array && at + 1 == keys.len() {
                *self.lengths.entry(name.clone()).or_default() += 1;
            }
            if let Some(length) = self.lengths.get(&name) {
                path::push(&mut name, &path::index(length - 1));
            }
        }
        let kind = if is_array { Kind::Item } else { Kind::Key };
        let head = self.start.take().unwrap_or(close.start)..close.end;
        let table = self.tree.open(None, name, (kind, Style::Table), head)?;
        self.tree.nodes[table].bytes.end = close.end;
        self.table = Some(table);
        Ok(())
    }

    /// Returns the key that was just read, or a new item if the value lies in an array.
    fn owner_of_value(&mut self, start: usize) -> Result<usize, Stop> {
        let Some(array) = self.open.last_mut().filter(|it| it.is_array) else {
            return self.tree.nodes.len().checked_sub(1).ok_or(Stop(start));
        };
        array.count += 1;
        let (name, form) = (path::index(array.count - 1), (Kind::Item, Style::Flow));
        self.tree.open(Some(array.owner), name, form, start..start)
    }

    fn close(&mut self, node: usize, end: usize) {
        self.closed = Some(node);
        for node in [node].into_iter().chain(self.table) {
            self.tree.nodes[node].bytes.end = end;
        }
    }
}
