use crate::parse::{MAX_PARSE_BYTES, PARSE_DEADLINE};

/// Why a file has no outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "symbols are known only in Rust, Python, C, C++, TypeScript, JavaScript, Go, Java and \
         Markdown. Use grep, or a line range"
    )]
    NoGrammar,

    #[error("it holds over {} MiB of code to parse. Use grep, or a line range", MAX_PARSE_BYTES >> 20)]
    TooLarge,

    #[error("parsing it took over {} s. Use grep, or a line range", PARSE_DEADLINE.as_secs())]
    Stalled,
}
