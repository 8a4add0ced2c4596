//! Finds what SQL statements create, and where those statements end.

use std::ops::Range;

use crate::lexical::is_word_byte;
use crate::symbol::{Kind, RawSymbol};

/// The words that name what is created, by its kind.
const OBJECTS: [(Kind, &str); 5] = [
    (Kind::Table, "table view"),
    (
        Kind::Function,
        "function procedure proc trigger aggregate macro",
    ),
    (Kind::Type, "type domain"),
    (Kind::Module, "package"),
    (
        Kind::Resource,
        "index sequence schema database policy rule extension role user event synonym publication",
    ),
];
/// At most this many tokens, such as `OR REPLACE` or a `DEFINER`, come before such a word.
const MAX_MODIFIERS: usize = 24;
const CONSTRAINTS: &str = "constraint primary foreign unique check exclude like period";
/// At the start of a line, these show that the statement before lacks its semicolon.
const STATEMENTS: &str =
    "create alter drop insert grant update delete merge truncate exec execute declare print";
const MAX_NESTING: usize = 8;

struct Token {
    bytes: Range<usize>,
    starts_line: bool,
    is_indented: bool,
    /// The token ends a statement whatever is open in it: `GO`, a lone `/`, or MySQL's delimiter.
    ends_batch: bool,
}

struct Statements<'a> {
    text: &'a str,
    code: &'a [u8],
    tokens: Vec<Token>,
    symbols: Vec<RawSymbol>,
}

/// `code` is `text` without its comments and strings, and with each quoted name as one word.
pub fn find(text: &str, code: &[u8]) -> Vec<RawSymbol> {
    let mut all = Statements {
        text,
        code,
        tokens: tokens(code),
        symbols: Vec::new(),
    };
    let mut at = 0;
    while at < all.tokens.len() {
        let starts = at == 0
            || all.tokens[at].starts_line
            || all.is(at - 1, ";")
            || all.tokens[at - 1].ends_batch;
        let last = match starts && all.is(at, "create") {
            true => all.created(at),
            false => all.named_query(at),
        };
        at = last.unwrap_or(at) + 1;
    }
    all.symbols
}

fn tokens(code: &[u8]) -> Vec<Token> {
    let (mut tokens, mut start, mut delimiter) = (Vec::new(), 0, &b";"[..]);
    for line in code.split(|&byte| byte == b'\n') {
        let (statement, margin) = (
            line.trim_ascii(),
            line.len() - line.trim_ascii_start().len(),
        );
        let mut column = margin;
        if let Some((command, new)) = statement.split_at_checked(10)
            && command.eq_ignore_ascii_case(b"delimiter ")
        {
            (delimiter, column) = (new.trim_ascii(), line.len());
        }
        while let Some(rest @ [first, ..]) = line.get(column..) {
            let is_delimiter = delimiter != b";" && rest.starts_with(delimiter);
            let in_word = |at: &usize| {
                (is_word_byte(rest[*at]) || b"$#@".contains(&rest[*at]))
                    && !rest[*at..].starts_with(delimiter)
            };
            let length = match is_delimiter {
                true => delimiter.len(),
                false => (0..rest.len()).take_while(in_word).count().max(1),
            };
            tokens.extend((!first.is_ascii_whitespace()).then(|| Token {
                bytes: start + column..start + column + length,
                starts_line: column == margin,
                is_indented: margin > 0,
                ends_batch: is_delimiter
                    || statement == b"/" && margin == 0
                    || statement.eq_ignore_ascii_case(b"go"),
            }));
            column += length;
        }
        start += line.len() + 1;
    }
    tokens
}

impl Statements<'_> {
    fn bytes(&self, at: usize) -> &[u8] {
        self.tokens
            .get(at)
            .map_or(&[], |it| &self.code[it.bytes.clone()])
    }

    /// Returns whether a token is one of `words`, in either case.
    fn is(&self, at: usize, words: &str) -> bool {
        let token = self.bytes(at);
        words
            .split(' ')
            .any(|it| token.eq_ignore_ascii_case(it.as_bytes()))
    }

    fn is_name(&self, at: usize) -> bool {
        self.bytes(at)
            .first()
            .is_some_and(|&it| is_word_byte(it) || b"#@".contains(&it))
    }

    /// Returns the partner of the bracket at `open`, or the last token of an unfinished statement.
    fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |&at: &usize| {
            depth += i32::from(self.is(at, "(")) - i32::from(self.is(at, ")"));
            depth == 0 || self.starts_other(at + 1)
        };
        (open..self.tokens.len())
            .find(closes)
            .unwrap_or(self.tokens.len() - 1)
    }

    /// Returns whether nothing from before can go on at this token.
    fn starts_other(&self, at: usize) -> bool {
        self.tokens.get(at).is_none_or(|it| {
            let is_temporary =
                || self.is(at + 1, "temp temporary") || self.bytes(at + 2).starts_with(b"#");
            it.ends_batch
                || it.starts_line && !it.is_indented && self.is(at, "create") && !is_temporary()
        })
    }

    /// Adds a symbol whose name starts at the token `name`, and returns the name's last token.
    fn add(&mut self, kind: Kind, mut name: usize, (first, last): (usize, usize)) -> usize {
        let spell = |at: usize| {
            let written = self
                .text
                .get(self.tokens[at].bytes.clone())
                .unwrap_or_default();
            written.trim_matches(['"', '`', '[', ']'])
        };
        let mut owners = Vec::new();
        while self.is(name + 1, ".") && self.is_name(name + 2) {
            owners.push(spell(name));
            name += 2;
        }
        let token = self.tokens[name].bytes.clone();
        let is_quoted = spell(name).len() < token.len();
        let bytes = self.tokens[first].bytes.start..self.tokens[last.max(name)].bytes.end;
        let signature = if kind.is_callable() && self.is(name + 1, "(") {
            self.closing(name + 1)
        } else {
            name
        };
        let symbol = RawSymbol {
            scope: Some(owners.join(".")).filter(|it| !it.is_empty()),
            signature_end: self.tokens[signature].bytes.start,
            ..RawSymbol::new(
                spell(name).to_owned(),
                kind,
                bytes,
                token.start + usize::from(is_quoted),
            )
        };
        self.symbols.push(symbol);
        name
    }

    /// Reads a `CREATE` statement, and returns its last token.
    fn created(&mut self, first: usize) -> Option<usize> {
        let modifiers =
            (first + 1..first + MAX_MODIFIERS).take_while(|&it| !self.is(it, "; as on"));
        let kind_at = |at| Some((at, OBJECTS.iter().find(|it| self.is(at, it.1))?.0));
        let (object, kind) = modifiers.into_iter().find_map(kind_at)?;
        let name = (object + 1..).find(|&it| !self.is(it, "if not exists concurrently body"))?;
        if !self.is_name(name) || self.is(name, "on") {
            return None;
        }
        let has_blocks = matches!(kind, Kind::Function | Kind::Module)
            || self.is(object, "event")
            || self.is(object + 1, "body");
        let last = match has_blocks {
            true if kind == Kind::Function || self.is(object, "event") => {
                self.end_of_routine(name, 0)
            }
            true => (name..).find(|&it| self.starts_other(it + 1))?,
            false => self.end_of_statement(name),
        };
        // MySQL's delimiter is part of the statement. `GO` and `/` have lines of their own.
        let is_delimiter = |it: &Token| it.ends_batch && !it.starts_line;
        let last = last + usize::from(self.tokens.get(last + 1).is_some_and(is_delimiter));
        let name = self.add(kind, name, (first, last));
        if self.is(object, "table") && self.is(name + 1, "(") {
            self.columns(name + 1);
        } else if has_blocks && kind != Kind::Function {
            self.members(name + 1..last);
        }
        Some(last.max(name))
    }

    fn end_of_statement(&self, mut at: usize) -> usize {
        loop {
            if self.is(at, "(") {
                at = self.closing(at);
            }
            let starts_line = self
                .tokens
                .get(at + 1)
                .is_some_and(|it| it.starts_line && !it.is_indented);
            let is_action = self.is(at, "do instead also on as for");
            if self.is(at, ";")
                || self.starts_other(at + 1)
                || starts_line && self.is(at + 1, STATEMENTS) && !is_action
            {
                return at;
            }
            at += 1;
        }
    }

    /// A routine ends at the first semicolon outside its blocks, unless declarations come first.
    fn end_of_routine(&self, mut at: usize, nesting: usize) -> usize {
        let (mut depth, mut is_declaring) = (0, false);
        while !self.starts_other(at + 1) {
            if self.is(at, "(") {
                at = self.closing(at);
                continue;
            } else if self.is(at, "begin")
                && !self.is(at + 1, "tran transaction distributed work ;")
            {
                (depth, is_declaring) = (depth + 1, false);
            } else if self.is(at, "case") && !self.is(at - 1, "end") {
                depth += 1;
            } else if self.is(at, "end") && !self.is(at + 1, "if loop while repeat for") {
                depth -= 1;
            } else if depth == 0 && self.is(at, "as is declare") {
                let is_quoted = matches!(self.bytes(at + 1).first(), Some(b'$' | b'\''));
                is_declaring |= !is_quoted
                    && !self.is(at + 1, "not null distinct select ( language")
                    && !self.is(at - 1, "new old table row");
            } else if is_declaring && nesting < MAX_NESTING && self.starts_member(at) {
                at = self.end_of_routine(at + 1, nesting + 1);
                at += usize::from(!self.starts_other(at + 1));
                continue;
            } else if self.is(at, ";") && depth <= 0 && !is_declaring {
                break;
            }
            at += 1;
        }
        at
    }

    fn starts_member(&self, at: usize) -> bool {
        self.is(at, "procedure function")
            && self.is(at - 1, "; is as member static")
            && self.is_name(at + 1)
    }

    /// Adds the routines of an Oracle package or type.
    fn members(&mut self, Range { start: mut at, end }: Range<usize>) {
        while at < end {
            if self.starts_member(at) {
                let last = self.end_of_routine(at + 1, 0);
                let has_body = (at..last).any(|it| self.is(it, "begin"));
                self.add(
                    if has_body {
                        Kind::Function
                    } else {
                        Kind::Declaration
                    },
                    at + 1,
                    (at, last),
                );
                at = last;
            }
            at += 1;
        }
    }

    fn columns(&mut self, open: usize) {
        let (close, mut first) = (self.closing(open), open + 1);
        while first < close {
            let mut next = first;
            while next < close && !self.is(next, ",") {
                next = if self.is(next, "(") {
                    self.closing(next) + 1
                } else {
                    next + 1
                };
            }
            // `KEY name (a)` is an index, and `key varchar(9)` is a column.
            let is_size = self
                .bytes(first + 3)
                .first()
                .is_some_and(u8::is_ascii_digit);
            let is_index = self.is(first, "fulltext spatial") && self.is(first + 1, "key index (")
                || self.is(first, "key index")
                    && (self.is(first + 1, "(") || self.is(first + 2, "(") && !is_size);
            if self.is(first, "constraint") && self.is_name(first + 1)
                || is_index && self.is(first, "key index") && self.is_name(first + 1)
            {
                self.add(Kind::Variable, first + 1, (first, next.min(close) - 1));
            } else if self.is_name(first) && !is_index && !self.is(first, CONSTRAINTS) {
                self.add(Kind::Variable, first, (first, next.min(close) - 1));
            }
            first = next + 1;
        }
    }

    /// Reads the `name AS (…)` of a `WITH` clause, and returns its last token.
    fn named_query(&mut self, name: usize) -> Option<usize> {
        let follows = |words| name > 0 && self.is(name - 1, words);
        if !self.is_name(name) || !follows("with recursive ,") || self.is(name, "recursive") {
            return None;
        }
        let keyword = if self.is(name + 1, "(") && !follows(",") {
            self.closing(name + 1) + 1
        } else {
            name + 1
        };
        let open = (keyword + 1..).find(|&it| !self.is(it, "not materialized"))?;
        (self.is(keyword, "as") && self.is(open, "(")).then(|| {
            let last = self.closing(open);
            self.add(Kind::Table, name, (name, last));
            last
        })
    }
}
