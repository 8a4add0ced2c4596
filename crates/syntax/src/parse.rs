//! Runs tree-sitter within a size limit and a deadline.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{
    Node, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, QueryMatch,
    StreamingIterator, Tree,
};

use crate::Error;

/// The most that a grammar is given. A syntax tree is some thirty times its text.
pub const MAX_PARSE_BYTES: usize = 4 << 20;
/// Counted in processor time, so that a busy machine does not fail a sound file.
pub const PARSE_DEADLINE: Duration = Duration::from_secs(5);
/// Nodes nested deeper than this start no match, which bounds the cost of generated input.
const MAX_DEPTH: u32 = 200;

pub(crate) struct Deadline {
    allowed: Duration,
    started: Instant,
    processor_time_at_start: Duration,
}

impl Deadline {
    pub fn start() -> Self {
        Self {
            allowed: PARSE_DEADLINE,
            started: Instant::now(),
            processor_time_at_start: processor_time(),
        }
    }

    fn has_passed(&self) -> bool {
        self.started.elapsed() > self.allowed
            && processor_time() - self.processor_time_at_start > self.allowed
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.has_passed() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

fn processor_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

pub(crate) fn parse(
    grammar: &tree_sitter::Language,
    text: &str,
    deadline: &Deadline,
) -> Result<Tree, Error> {
    if text.len() > MAX_PARSE_BYTES {
        return Err(Error::TooLarge);
    }
    let mut parser = Parser::new();
    parser.set_language(grammar).map_err(|_| Error::NoGrammar)?;
    let mut progress = |_: &_| deadline.flow();
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser
        .parse_with_options(&mut read, None, Some(options))
        .ok_or(Error::Stalled)
}

pub(crate) fn for_each_match<'tree>(
    query: &Query,
    tree: &'tree Tree,
    text: &str,
    deadline: &Deadline,
    mut visit: impl FnMut(&QueryMatch<'_, 'tree>),
) -> Result<(), Error> {
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(MAX_DEPTH));
    let mut progress = |_: &_| deadline.flow();
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    let mut matches =
        cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
    while let Some(found) = matches.next().filter(|_| !deadline.has_passed()) {
        visit(found);
    }
    if deadline.has_passed() {
        Err(Error::Stalled)
    } else {
        Ok(())
    }
}

/// Visits nodes in order, without recursion. `enter` says whether to visit a node's children.
pub(crate) fn walk<'tree>(tree: &'tree Tree, mut enter: impl FnMut(Node<'tree>) -> bool) {
    let mut cursor = tree.walk();
    loop {
        if enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

pub(crate) fn text_of<'text>(node: Node, text: &'text str) -> &'text str {
    text.get(node.byte_range()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parse_stops_at_its_deadline() {
        let deadline = Deadline {
            allowed: Duration::from_millis(1),
            ..Deadline::start()
        };
        let text = "let a = [1, 2, 3];\n".repeat(100_000);
        let parsed = parse(&tree_sitter_javascript::LANGUAGE.into(), &text, &deadline);
        assert_eq!(parsed.err(), Some(Error::Stalled));
    }
}
