//! What an outline is made of.

use std::ops::Range;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// What sort of thing a symbol is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[$doc])* $variant,)*
        }

        impl Kind {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub(crate) fn from_capture(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    Function "function",
    Method "method",
    Class "class",
    Struct "struct",
    Union "union",
    Enum "enum",
    /// A member of an enum.
    Variant "variant",
    Trait "trait",
    Interface "interface",
    /// A Rust `impl` block, named after its type.
    Impl "impl",
    /// An alias, a typedef or a concept.
    Type "type",
    /// A module or a namespace.
    Module "module",
    Macro "macro",
    Constant "constant",
    Variable "variable",
    /// Announces what is defined elsewhere: a prototype, an overload signature, `mod x;`.
    Declaration "declaration",
    /// A `describe`, `it` or `test` block in JavaScript, named after its title.
    Test "test",
    /// A Markdown heading, with its whole section.
    Heading "heading",
}

impl Kind {
    /// Whether what is defined inside is local to it.
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    pub fn is_type(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Class | Struct | Union | Enum | Trait | Interface | Type
        )
    }

    pub(crate) fn is_value(self) -> bool {
        matches!(self, Self::Constant | Self::Variable)
    }

    /// Whether its name is a phrase instead of an identifier.
    pub(crate) fn is_titled(self) -> bool {
        matches!(self, Self::Heading | Self::Test)
    }

    /// False for what only mentions a name that is defined elsewhere.
    pub fn is_definition(self) -> bool {
        !matches!(
            self,
            Self::Impl | Self::Declaration | Self::Heading | Self::Test
        )
    }
}

/// One definition. Lines count from 1, and include both ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    /// Unqualified.
    pub name: String,
    pub kind: Kind,
    /// An owner that does not enclose it, joined by dots: a Go receiver, the `A.B` of C++'s
    /// `A::B::f`. For an `impl` block, the trait.
    pub scope: Option<String>,
    /// The index in the outline of the symbol that encloses it.
    pub parent: Option<usize>,
    /// From its first decorator, attribute or `export` to its last token, without the comment
    /// above it. Of several declared together (`let a = 1, b = 2`), only its own part.
    pub bytes: Range<usize>,
    pub name_offset: usize,
    pub start_line: usize,
    pub name_line: usize,
    /// The last line of its signature.
    pub signature_end_line: usize,
    pub end_line: usize,
}

/// A definition as a reader finds it, before its lines and its parent are known.
pub(crate) struct Found {
    pub name: String,
    pub kind: Kind,
    pub scope: Option<String>,
    pub bytes: Range<usize>,
    pub name_offset: usize,
    /// An offset on the signature's last line.
    pub signature_end: usize,
}

impl Found {
    pub fn new(name: &str, kind: Kind, bytes: Range<usize>, name_offset: usize) -> Self {
        let name = name.to_owned();
        Self {
            name,
            kind,
            scope: None,
            bytes,
            name_offset,
            signature_end: name_offset,
        }
    }

    /// Moves its offsets from the text that was parsed to the text that this was taken from.
    pub fn relocate(&mut self, original: impl Fn(usize) -> usize) {
        self.bytes = original(self.bytes.start)..original(self.bytes.end.saturating_sub(1)) + 1;
        self.name_offset = original(self.name_offset);
        self.signature_end = original(self.signature_end);
    }
}
