//! Bounds the part of the filesystem that a pattern can match.

use std::path::{Path, PathBuf};

use crate::{follow_links, is_needed_by_programs};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    /// The pattern's part before its first wildcard, with links resolved.
    pub top: PathBuf,
    /// A match lies this many levels below `top`. A pattern without wildcards has none.
    pub depth: usize,
}

impl Area {
    /// Returns `None` for a pattern that can hide nothing from commands.
    pub(crate) fn of(base: &Path, pattern: &str) -> Option<Self> {
        let names = Vec::from_iter(pattern.split('/').filter(|name| !name.is_empty()));
        let literal = names
            .iter()
            .take_while(|name| !name.contains(['*', '?', '[', '{', '\\']))
            .count();
        let at_any_depth = pattern.contains("**") || !pattern.trim_end_matches('/').contains('/');
        let depth = match names.len() - literal {
            0 => 0,
            _ if at_any_depth => usize::MAX,
            levels => levels,
        };
        let top = follow_links("/".into(), &base.join(names[..literal].join("/")))?;
        (!is_needed_by_programs(Path::new(pattern))).then_some(Self { top, depth })
    }
}
