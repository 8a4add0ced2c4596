/// A longer pattern is refused before it is compiled.
pub(crate) const MAX_PATTERN_BYTES: usize = 64 << 10;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the pattern is not valid: {0}")]
    BadPattern(String),

    #[error(
        "the pattern holds a line end, which never matches within a line. Set multiline to match across lines"
    )]
    NeedsMultiline,

    #[error("a pattern of {0} bytes is over the limit of {MAX_PATTERN_BYTES}")]
    PatternTooLong(usize),

    #[error(
        "the pattern is valid, but compiles to more than the limit. Lower its repetition counts, or use ASCII classes, as in (?-u:\\w)"
    )]
    PatternTooComplex,

    #[error("the search was cancelled")]
    Cancelled,

    #[error(transparent)]
    Vfs(#[from] vfs::Error),
}
