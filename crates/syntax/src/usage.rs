//! What the syntax around one occurrence of a name says about its meaning.

use std::ops::Range;

use strum::EnumString;

/// A usages query captures a name under one of these, in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum NameRole {
    /// The name means whatever is in scope.
    #[default]
    Plain,
    /// The name means a symbol, even in a string or beside a local variable of that name.
    Use,
    /// The name means a variable that is in scope, and never a function or a type.
    Value,
    /// The name means a type or a module, even beside a local variable of that name.
    Type,
    /// The name follows a receiver.
    Member,
    /// The name means a field, and never a method.
    Field,
    /// The name is a label, a named argument or a key.
    Key,
    /// The name is both a key and its value, as in `{ name }`.
    Shorthand,
    /// The name is both an attribute and its value: in Vue's `:name`, in `{name}`, and in Svelte's
    /// `bind:name`.
    Bound,
    Braced,
    Directive,
    /// The name declares a local and gives its value, as in Swift's `if let name`.
    Rebinding,
    /// The name is part of a text, although the grammar gives that no node of its own.
    Text,
}

/// A parameter or a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Local {
    /// The offset of the name that introduces it.
    pub offset: usize,
    /// The bytes in which it hides other names. At a file's top level, they have no end.
    pub scope: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub role: NameRole,
    /// The innermost local of this name that is in scope here.
    pub local: Option<Local>,
}

impl Usage {
    /// Returns the local that the name means.
    pub fn means_local(&self) -> Option<&Local> {
        use NameRole::*;
        (self.local.as_ref())
            .filter(|_| !matches!(self.role, Use | Type | Member | Field | Key | Text))
    }
}
