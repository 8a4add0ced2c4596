//! The part of a language's row that says how calls are written.

use vfs::RelPath;

pub(crate) struct CallSyntax {
    /// One of these comes between a receiver and its member.
    pub member_operators: &'static [&'static str],
    /// Tells a call that has no brackets.
    pub is_bare_call: fn(&CallSite) -> bool,
    /// A method with one of these names runs when its type is called.
    pub constructors: &'static [&'static str],
}

/// A name, with all the text of its file on either side.
pub(crate) struct CallSite<'a> {
    pub path: &'a RelPath,
    pub before: &'a str,
    pub name: &'a str,
    pub after: &'a str,
}

impl CallSyntax {
    pub const USUAL: Self = Self {
        member_operators: &[".", "->", "::"],
        is_bare_call: |_| false,
        constructors: &[
            "__init__",
            "__new__",
            "__post_init__",
            "__construct",
            "constructor",
            "initialize",
        ],
    };
}

/// Tells a call whose only argument is a block, as in `retry { … }`.
pub(crate) fn takes_block(it: &CallSite) -> bool {
    it.name.starts_with(char::is_lowercase) && it.after.starts_with(" {")
}

/// Tells a possible call in a language where one looks like a variable.
pub(crate) fn is_unassigned_word(it: &CallSite) -> bool {
    let after = it.after.trim_start_matches(' ');
    let is_assigned = after.starts_with('=') && !after[1..].starts_with(['=', '~', '>']);
    let is_key = it.after.starts_with(':') && !it.after.starts_with("::");
    !it.name.starts_with(char::is_uppercase) && !is_assigned && !is_key && !it.before.ends_with('@')
}
