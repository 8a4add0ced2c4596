//! Runs tree-sitter within a size limit and a deadline.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{
    Language, Node, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, QueryMatch,
    StreamingIterator, Tree,
};
use xxhash_rust::xxh3::xxh3_128;

use crate::parser::{LimitExceeded, MAX_PARSE_BYTES, PARSE_DEADLINE, Parsed};

/// A query slows down with depth, so it is run on this many levels of a tree at a time.
const LEVELS_PER_QUERY: u32 = 200;

pub struct Deadline {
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

    /// Breaks once the deadline has passed. The wall clock is read first, because it is cheaper.
    fn check(&self) -> ControlFlow<()> {
        let has_passed = self.started.elapsed() > self.allowed
            && processor_time() - self.processor_time_at_start > self.allowed;
        match has_passed {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

fn processor_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

/// A tree, with the hash of its text.
type LastTree = Option<(u128, Tree)>;

thread_local! {
    /// This is `None` outside [`sharing_parses`], so that no idle thread holds a tree.
    static LAST_TREE: RefCell<Option<LastTree>> = const { RefCell::new(None) };
}

/// Runs `work`, in which successive analyses of one text share one parse.
pub fn sharing_parses<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(Option<LastTree>);

    impl Drop for Restore {
        fn drop(&mut self) {
            LAST_TREE.set(self.0.take());
        }
    }

    let _outer = Restore(LAST_TREE.replace(Some(None)));
    work()
}

pub fn parse(language: fn() -> Language, text: &[u8], deadline: &Deadline) -> Parsed<Tree> {
    if text.len() > MAX_PARSE_BYTES {
        return Err(LimitExceeded::Size);
    }
    LAST_TREE.with_borrow_mut(|shared| {
        let Some(last) = shared else {
            return parse_anew(language, text, deadline);
        };
        let hash = xxh3_128(text);
        let same = (last.take()).filter(|it| it.0 == hash && *it.1.language() == language());
        let tree = match same {
            Some((_, tree)) => tree,
            None => parse_anew(language, text, deadline)?,
        };
        *last = Some((hash, tree.clone()));
        Ok(tree)
    })
}

fn parse_anew(language: fn() -> Language, text: &[u8], deadline: &Deadline) -> Parsed<Tree> {
    let mut parser = Parser::new();
    let loaded = parser.set_language(&language());
    loaded.expect("a test loads every grammar");
    let mut progress = |_: &_| deadline.check();
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset: usize, _| text.get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    tree.ok_or(LimitExceeded::Time)
}

pub fn for_each_match<'tree>(
    query: &Query,
    tree: &'tree Tree,
    text: &str,
    deadline: &Deadline,
    mut visit: impl FnMut(&QueryMatch<'_, 'tree>),
) -> Parsed<()> {
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(LEVELS_PER_QUERY - 1));
    let mut roots = vec![tree.root_node()];
    while let Some(root) = roots.pop() {
        let mut progress = |_: &_| deadline.check();
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        let mut matches = cursor.matches_with_options(query, root, text.as_bytes(), options);
        while let Some(found) = matches.next().filter(|_| deadline.check().is_continue()) {
            visit(found);
        }
        deadline
            .check()
            .continue_value()
            .ok_or(LimitExceeded::Time)?;
        roots.extend(descendants_at(root, LEVELS_PER_QUERY).into_iter().rev());
    }
    Ok(())
}

/// Returns the nodes that are `levels` below `root`. Subtrees too small to hold one are skipped.
fn descendants_at(root: Node, levels: u32) -> Vec<Node> {
    let mut nodes = vec![root];
    for remaining in (0..levels as usize).rev() {
        let mut children = Vec::new();
        for node in nodes {
            let mut cursor = node.walk();
            children.extend(
                node.children(&mut cursor)
                    .filter(|it| it.descendant_count() > remaining),
            );
        }
        nodes = children;
    }
    nodes
}

/// Visits nodes in order, without recursion. `enter` says whether to visit a node's children.
pub fn walk<'tree>(tree: &'tree Tree, mut enter: impl FnMut(Node<'tree>) -> bool) {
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

pub fn text_of<'text>(node: Node, text: &'text str) -> &'text str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub fn line_of(node: Node) -> usize {
    node.start_position().row + 1
}

/// Returns whether `node` has more than one child in `field`.
pub fn has_several(node: Node, field: &str) -> bool {
    node.children_by_field_name(field, &mut node.walk()).count() > 1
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
        let parsed = parse(
            || tree_sitter_javascript::LANGUAGE.into(),
            text.as_bytes(),
            &deadline,
        );
        assert_eq!(parsed.err(), Some(LimitExceeded::Time));
    }
}
