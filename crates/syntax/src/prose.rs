//! Tells code from comments and strings.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::cache::Analysis;
use crate::language::{Family, Language};
use crate::parse::{Deadline, parse, walk};
use crate::{Error, c};

/// The bytes of a text that are comments or the text of strings, in order.
#[derive(Serialize, Deserialize)]
pub(crate) struct Prose(Vec<Range<usize>>);

impl Prose {
    pub fn contains(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= offset);
        self.0
            .get(next)
            .is_some_and(|range| range.contains(&offset))
    }
}

impl Analysis for Prose {
    const NAME: &'static str = "prose";
    const MEMORY: u64 = 8 << 20;

    fn analyse(language: &Language, text: &str) -> Result<Self, Error> {
        if language.family == Family::C {
            return c::prose(text).map(Self);
        }
        let grammar = language.grammar().ok_or(Error::NoGrammar)?;
        let tree = parse(&grammar, text, &Deadline::start())?;
        let mut ranges = Vec::new();
        walk(&tree, |node| {
            let is_prose = node.is_named() && language.prose.contains(&node.kind());
            if is_prose {
                ranges.push(node.byte_range());
            }
            !is_prose
        });
        Ok(Self(ranges))
    }

    fn heap_bytes(&self) -> usize {
        self.0.capacity() * size_of::<Range<usize>>()
    }
}
