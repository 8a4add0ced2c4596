//! The parser for a language that has a tree-sitter grammar and queries.
//!
//! A symbols query captures a definition under the name of its [`Kind`](crate::Kind), with:
//!
//! | Capture | Marks |
//! | --- | --- |
//! | `@name` | The name |
//! | `@qualified` | The name with its owners, as in `Shop::Cart` or `M.cart:clear` |
//! | `@declarator` | A C declarator, which has the name somewhere inside it |
//! | `@body` | The node at whose start the signature ends |
//! | `@signature` | The node at whose end it does. The last of several counts. |
//! | `@wrapped` | A value that counts only if it wraps a function, as `debounce(() => {})` does |
//! | `@scope` | An owner that does not enclose the definition, such as a Go receiver |
//! | `@items` | A macro's argument, which is parsed again for definitions |
//!
//! [`plain_import`] lists the captures of an imports query, and [`usages`] those of a usages query.

mod captures;
mod errors;
mod extent;
mod gaps;
mod names;
mod overloads;
mod semicolons;
pub mod tree;
mod usages;

use std::borrow::Cow;
use std::iter::successors;
use std::ops::Range;
use std::sync::OnceLock;

use tree_sitter::{Node, Query};
use xxhash_rust::xxh3::xxh3_64;

use self::captures::Captures;
use self::gaps::Purpose;
pub use self::gaps::{Gap, Gaps};
use self::overloads::IsOverload;
pub use self::semicolons::Semicolons;
use self::tree::{Deadline, for_each_match, line_of, parse, text_of, walk};
use crate::import::{Import, Role};
use crate::lexical::LexicalRules;
use crate::parser::{Parsed, Parser, SyntaxError};
use crate::symbol::{RawOutline, RawSymbol};
use crate::usage::Usage;

pub struct Grammar {
    pub language: fn() -> tree_sitter::Language,
    pub symbols: LazyQuery,
    pub imports: LazyQuery,
    /// Tells locals, keys and labels from the uses of a symbol. It may be empty.
    pub usages: LazyQuery,
    /// Adds the imports that one capture of the imports query gives. See [`plain_import`].
    pub read_import: fn(&str, Node, &str, &mut Vec<Import>),
    /// The nodes, such as `export`, that belong to a definition if it is the only one in them.
    pub wrappers: &'static [&'static str],
    /// The nodes that belong to the definition which follows them.
    pub attributes: &'static [&'static str],
    /// The nodes for comments and the text of strings. A name in these is not a reference.
    pub non_code: &'static [&'static str],
    pub lexicon: &'static dyn LexicalRules,
    pub semicolons: Semicolons,
    /// The valid syntax that the grammar rejects.
    pub gaps: Gaps,
    /// This is set if a function's overload signatures precede its one implementation.
    pub is_overload: Option<IsOverload>,
    pub quirks: Quirks,
}

/// What a few grammars need besides their queries.
#[derive(Clone, Copy)]
pub struct Quirks {
    /// Refuses or rewrites a text on which the grammar's scanner would abort the process. It must
    /// keep every offset.
    pub guard: fn(&str) -> Parsed<Cow<'_, str>>,
    /// Blanks what would hide code from the grammar. It must keep every offset.
    pub prepare: fn(&str) -> Cow<'_, str>,
    /// What must come before the code of a file, which is otherwise text.
    pub opening: &'static str,
    /// The nodes that belong to the definition which precedes them.
    pub trailers: &'static [&'static str],
    /// Corrects the symbols that the query found, which are in the order of their names. It gets
    /// the text as it was before `prepare`.
    pub refine: fn(&mut Vec<RawSymbol>, &str),
}

impl Quirks {
    pub const NONE: Self = Self {
        guard: |text| Ok(Cow::Borrowed(text)),
        prepare: |text| Cow::Borrowed(text),
        opening: "",
        trailers: &[],
        refine: |_, _| {},
    };
}

/// A query that is compiled on first use, since that takes longer than parsing most files.
pub struct LazyQuery(pub &'static str, pub OnceLock<Query>);

/// Makes a [`LazyQuery`] from the named files in `queries/`.
macro_rules! query {
    ($($file:literal),*) => {
        $crate::grammar::LazyQuery(
            concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/queries/", $file, ".scm"))),*),
            std::sync::OnceLock::new(),
        )
    };
}
pub(crate) use query;

/// These nodes may hold code, but indenting any of their lines would change their value.
const VERBATIM: [&str; 3] = [
    "heredoc_redirect",
    "heredoc_template",
    "interpolated_string",
];

impl Grammar {
    /// Returns the bytes of the comments, the strings, and the nodes of the kinds in `others`.
    fn literals(&self, text: &str, others: &[&str]) -> Parsed<Vec<Range<usize>>> {
        let (text, mut ranges) = (self.prepared(text)?, Vec::new());
        let tree = parse(self.language, text.as_bytes(), &Deadline::start())?;
        walk(&tree, |node| {
            let is_literal = node.is_named()
                && (self.non_code.contains(&node.kind()) || others.contains(&node.kind()));
            ranges.extend(is_literal.then(|| node.byte_range()));
            !is_literal
        });
        Ok(ranges)
    }

    /// Returns the text that the grammar is given, except to check its syntax.
    fn prepared<'t>(&self, text: &'t str) -> Parsed<Cow<'t, str>> {
        Ok(match (self.quirks.guard)(text)? {
            Cow::Borrowed(text) => (self.quirks.prepare)(text),
            Cow::Owned(text) => (self.quirks.prepare)(&text).into_owned().into(),
        })
    }

    fn compiled<'a>(&self, LazyQuery(source, query): &'a LazyQuery) -> &'a Query {
        query.get_or_init(|| {
            let language = (self.language)();
            let is_node = |kind: &&str| language.id_for_node_kind(kind, true) != 0;
            debug_assert!(self.attributes.iter().all(is_node));
            Query::new(&language, source).expect("a test compiles every query")
        })
    }
}

impl Parser for Grammar {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        let (deadline, query) = (Deadline::start(), self.compiled(&self.symbols));
        let (original, text) = (text, &*self.prepared(text)?);
        let trailers = self.quirks.trailers;
        let extent = |node: Node| extent::of(node, self.wrappers, self.attributes, trailers);
        let (mut symbols, mut unparsed) = (Vec::new(), Vec::new());
        let mut pending = vec![(0, text)];
        while let Some((start, part)) = pending.pop() {
            let mut tree = parse(self.language, part.as_bytes(), &deadline)?;
            // A macro's argument need not be code at all, so its errors say nothing.
            if start == 0 && tree.root_node().has_error() {
                let source = (text, self.lexicon.scan(text).code);
                tree = self
                    .gaps
                    .reparse(self.language, source, tree, Purpose::Symbols, &deadline);
                unparsed = gaps::error_ranges(&tree);
            }
            for_each_match(query, &tree, part, &deadline, |matched| {
                let captures = Captures::of(query, matched);
                if let Some(items) = captures.items {
                    let inside = items.start_byte() + 1..items.end_byte().saturating_sub(1);
                    let offset = start + inside.start;
                    pending.extend(part.get(inside).map(|it| (offset, it)));
                } else if let Some(mut symbol) = captures.symbol(part, extent) {
                    symbol.relocate(|offset| start + offset);
                    symbols.push((matched.pattern_index, symbol));
                }
            })?;
        }
        symbols.sort_by_key(|(pattern, symbol)| (symbol.name_offset, *pattern));
        symbols.dedup_by_key(|(_, symbol)| symbol.name_offset);
        let mut symbols = Vec::from_iter(symbols.into_iter().map(|(_, symbol)| symbol));
        if let Some(is_overload) = self.is_overload {
            overloads::attach(&mut symbols, text, is_overload);
        }
        (self.quirks.refine)(&mut symbols, original);
        Ok(RawOutline::new(symbols, unparsed))
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let (query, deadline) = (self.compiled(&self.imports), Deadline::start());
        let text = &*self.prepared(text)?;
        let tree = parse(self.language, text.as_bytes(), &deadline)?;
        let mut imports = Vec::new();
        for_each_match(query, &tree, text, &deadline, |matched| {
            for capture in matched.captures() {
                let name = query.capture_names()[capture.index as usize];
                (self.read_import)(name, capture.node, text, &mut imports);
            }
        })?;
        Ok(imports)
    }

    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        self.literals(text, &[])
    }

    fn non_code_in_fragment(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        let (opening, shift) = (self.quirks.opening, self.quirks.opening.len());
        let found = self
            .literals(&format!("{opening}{text}"), &VERBATIM)?
            .into_iter();
        Ok(Vec::from_iter(found.map(|it| {
            it.start.saturating_sub(shift)..it.end.saturating_sub(shift)
        })))
    }

    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>> {
        let deadline = Deadline::start();
        let text = &*(self.quirks.guard)(text)?;
        let mut tree = parse(self.language, text.as_bytes(), &deadline)?;
        let scan = if tree.root_node().has_error() {
            let scan = self.lexicon.scan(text);
            let source = (text, scan.code.clone());
            tree = self
                .gaps
                .reparse(self.language, source, tree, Purpose::Errors, &deadline);
            scan
        } else if let Some(scan) = self.lexicon.scan_accepted(text) {
            scan
        } else {
            return Ok(Vec::new());
        };
        Ok(errors::of(&tree, text, scan, self.semicolons))
    }

    fn contexts(&self, text: &str, offsets: &[usize]) -> Option<Vec<Vec<u16>>> {
        let text = self.prepared(text).ok()?;
        let tree = parse(self.language, text.as_bytes(), &Deadline::start()).ok()?;
        let root = Some(tree.root_node()).filter(|it| !it.has_error())?;
        let context = |&offset: &usize| {
            let innermost = root.descendant_for_byte_range(offset.saturating_sub(1), offset + 1);
            Vec::from_iter(successors(innermost, Node::parent).map(|it| it.kind_id()))
        };
        Some(offsets.iter().map(context).collect())
    }

    fn usages(&self, text: &str, offsets: &[usize]) -> Parsed<Vec<Usage>> {
        let (query, deadline) = (self.compiled(&self.usages), Deadline::start());
        let text = &*self.prepared(text)?;
        let tree = parse(self.language, text.as_bytes(), &deadline)?;
        usages::find(query, &tree, text, offsets, &deadline)
    }

    fn compile_queries(&self) {
        for query in [&self.symbols, &self.imports, &self.usages] {
            self.compiled(query);
        }
    }

    fn fingerprint(&self) -> u64 {
        xxh3_64(self.symbols.0.as_bytes()) ^ xxh3_64(self.imports.0.as_bytes())
    }
}

/// Reads the usual captures of an imports query: `@path`, `@package` and `@mention` for each
/// [`Role`], and `@member` for the `b` of `from a import b`.
pub fn plain_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    let import = |role| Import::new(role, text_of(node, text), line_of(node));
    match (capture, imports.last_mut()) {
        ("path", _) => imports.push(import(Role::Import)),
        ("package", _) => imports.push(import(Role::Package)),
        ("mention", _) => imports.push(import(Role::Mention)),
        ("member", Some(last)) => last.member = Some(text_of(node, text).to_owned()),
        _ => {}
    }
}
