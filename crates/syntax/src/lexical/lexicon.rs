//! How a language writes its comments and strings.

use super::mistake::Mistake;

/// Checks a text's code, and may join its continued lines.
pub(crate) type LayoutCheck = fn(&mut [u8]) -> Vec<Mistake>;

pub(crate) struct Lexicon {
    /// With `//`, there are `/* */` comments too.
    pub line_comment: &'static str,
    /// The first that matches is taken.
    pub quotes: &'static [Quote],
    pub special: &'static [Special],
    /// This is set if indentation has a meaning.
    pub layout: Option<LayoutCheck>,
}

#[derive(Clone, Copy)]
pub(crate) struct Quote {
    /// This both opens and closes the string.
    pub mark: &'static str,
    pub spans_lines: bool,
    pub has_escapes: bool,
    pub interpolation: Option<Interpolation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interpolation {
    /// `${value}`.
    Template,
    /// `{value:format}`, in a string whose prefix has an `f` or a `t`.
    Format,
}

/// A construct that only some languages have.
#[derive(PartialEq, Eq)]
pub(crate) enum Special {
    /// `'a'`.
    Characters,
    /// `'a`, which is no unterminated character.
    Lifetimes,
    /// `1'000`.
    DigitSeparators,
    NestedComments,
    /// `r#"…"#`.
    HashedRawStrings,
    /// `R"end(…)end"`.
    DelimitedRawStrings,
    RegularExpressions,
    Jsx,
}

impl Quote {
    /// Describes a string that ends on its line.
    pub const fn line(mark: &'static str) -> Self {
        Self {
            mark,
            spans_lines: false,
            has_escapes: true,
            interpolation: None,
        }
    }

    /// Describes a string that may span lines.
    pub const fn block(mark: &'static str) -> Self {
        Self {
            spans_lines: true,
            ..Self::line(mark)
        }
    }

    pub const fn with(mut self, interpolation: Interpolation) -> Self {
        self.interpolation = Some(interpolation);
        self
    }
}
