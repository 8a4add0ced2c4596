//! The symbols that an outline is made of.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::lines::Lines;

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
    /// A Markdown heading with its whole section, or an HTML heading.
    Heading,
    /// A key of JSON, YAML or TOML, with its value.
    Key,
    /// An item of an array in a data file.
    Item,
    /// One of the several documents of a YAML file.
    Document,
    /// A member that is used like a field, but may have code.
    Property,
    /// A block that adds members to a type which is defined elsewhere, and is named after it.
    Extension,
    /// The statement that names a file's package or namespace.
    Package,
    /// A table or a view in SQL.
    Table,
    /// A block in Terraform, or an index, a sequence or the like in SQL.
    Resource,
    /// A CSS rule, named after its selectors.
    Rule,
    /// An HTML element, named after its `id`, or Terraform's `locals` block.
    Element,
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
        [Class, Struct, Union, Enum, Trait, Interface, Type, Table].contains(&self)
    }

    /// Returns whether the symbol's name is a phrase instead of an identifier.
    pub(crate) fn is_titled(self) -> bool {
        matches!(
            self,
            Self::Heading | Self::Test | Self::Rule | Self::Element
        )
    }

    /// Returns whether the symbol adds to a type, whose name it uses.
    pub fn extends_type(self) -> bool {
        matches!(self, Self::Impl | Self::Extension)
    }

    /// Returns whether this is an entry of a data file.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Key | Self::Item | Self::Document)
    }

    /// Returns false for titles, data, and for symbols that repeat a name which is defined elsewhere.
    pub fn is_definition(self) -> bool {
        !self.is_titled()
            && !self.is_data()
            && !self.extends_type()
            && !matches!(self, Self::Declaration | Self::Package)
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
    /// The fewest and the most arguments, where their number is part of a function's name.
    pub arity: Option<(u8, u8)>,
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
    pub arity: Option<(u8, u8)>,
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
            arity: None,
        }
    }

    /// Takes a symbol of the outline of `text` back to what a parser finds.
    pub fn of(symbol: &Symbol, text: &Lines) -> Self {
        Self {
            name: symbol.name.clone(),
            kind: symbol.kind,
            scope: symbol.scope.clone(),
            bytes: symbol.bytes.clone(),
            name_offset: symbol.name_offset,
            signature_end: text.start_of(symbol.signature_end_line),
            arity: symbol.arity,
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
