//! The symbols that an outline is made of.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The kind of a symbol. Queries and replies spell it in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Function,
    Method,
    Class,
    Struct,
    Union,
    Enum,
    /// A member of an enum.
    Variant,
    Trait,
    Interface,
    /// A Rust `impl` block, named after its type.
    Impl,
    /// An alias, a typedef or a concept.
    Type,
    /// A module or a namespace.
    Module,
    Macro,
    Constant,
    Variable,
    /// A prototype, an overload signature or `mod x;`, whose definition is elsewhere.
    Declaration,
    /// A `describe`, `it` or `test` block in JavaScript, named after its title.
    Test,
    /// A Markdown heading, with its whole section.
    Heading,
    /// A key of JSON, YAML or TOML, with its value.
    Key,
    /// An item of an array in a data file.
    Item,
    /// One of the several documents of a YAML file.
    Document,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Returns whether this is a function or a method. Symbols inside one are local to it.
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    pub fn is_type(self) -> bool {
        use Kind::*;
        [Class, Struct, Union, Enum, Trait, Interface, Type].contains(&self)
    }

    /// Returns whether the symbol's name is a phrase instead of an identifier.
    pub(crate) fn is_titled(self) -> bool {
        matches!(self, Self::Heading | Self::Test)
    }

    /// Returns whether this is an entry of a data file.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Key | Self::Item | Self::Document)
    }

    /// Returns false for titles, data, and for symbols that repeat a name which is defined elsewhere.
    pub fn is_definition(self) -> bool {
        !self.is_titled() && !self.is_data() && !matches!(self, Self::Impl | Self::Declaration)
    }
}

/// One entry of an outline. Lines count from 1, and a range of lines includes both ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    /// The name without its qualifiers.
    pub name: String,
    pub kind: Kind,
    /// An owner that does not enclose the symbol, such as a Go receiver. For C++'s `A::B::f` this
    /// is `A.B`, and for an `impl` block it is the trait.
    pub scope: Option<String>,
    /// The index in the outline of the enclosing symbol.
    pub parent: Option<usize>,
    /// The bytes from the first decorator, attribute or `export` to the last token, without the
    /// comment above. In `let a = 1, b = 2`, each symbol covers only its own part.
    pub bytes: Range<usize>,
    pub name_offset: usize,
    pub start_line: usize,
    pub name_line: usize,
    pub signature_end_line: usize,
    pub end_line: usize,
}

/// A [`Symbol`] as a parser finds it, before its lines and its parent are known.
pub(crate) struct RawSymbol {
    pub name: String,
    pub kind: Kind,
    pub scope: Option<String>,
    pub bytes: Range<usize>,
    pub name_offset: usize,
    /// An offset on the signature's last line.
    pub signature_end: usize,
}

impl RawSymbol {
    pub fn new(name: String, kind: Kind, bytes: Range<usize>, name_offset: usize) -> Self {
        Self {
            name,
            kind,
            scope: None,
            bytes,
            name_offset,
            signature_end: name_offset,
        }
    }

    /// Maps the offsets from the extract that was parsed back to the original text.
    pub fn relocate(&mut self, original: impl Fn(usize) -> usize) {
        self.bytes = original(self.bytes.start)..original(self.bytes.end.saturating_sub(1)) + 1;
        self.name_offset = original(self.name_offset);
        self.signature_end = original(self.signature_end);
    }
}

/// What a parser finds in a text.
#[derive(Default)]
pub(crate) struct RawOutline {
    pub symbols: Vec<RawSymbol>,
    /// The bytes that could not be parsed, and so may hold more symbols.
    pub unparsed: Vec<Range<usize>>,
    pub has_conflicts: bool,
}

impl RawOutline {
    pub fn new(symbols: Vec<RawSymbol>, unparsed: Vec<Range<usize>>) -> Self {
        Self {
            symbols,
            unparsed,
            has_conflicts: false,
        }
    }
}
