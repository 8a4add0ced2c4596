//! Reads one file for the table.

use std::sync::Arc;

use vfs::{Reader, RelPath, Retain, Stamp, Vfs};

use super::suspects::Suspects;
use crate::cache::{Analysis, Cache};
use crate::import::Import;
use crate::language::CodeRules;
use crate::languages::{code_rules, recognise_text};

/// A file with more bytes of suspect lines than this is read again when they are needed.
const MAX_SUSPECT_BYTES: usize = 256 << 10;
/// A larger file without a grammar is probably data, and is read only when a search points to it.
const MAX_FOREIGN_BYTES: u64 = 1 << 20;
const HEAD_BYTES: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// This may pass with no change to the file.
    Unreadable,
    Unparsed,
}

/// What one version of a file says about imports.
#[derive(Default)]
pub struct Scan {
    /// The imports are in postcard encoding, which takes a sixth of their usual memory.
    imports: Box<[u8]>,
    /// The rules of the file's language, which may be known only from its `#!` line.
    pub rules: Option<&'static CodeRules>,
    pub failure: Option<Failure>,
    /// This is `None` if the lines are too many to keep.
    pub suspects: Option<Suspects>,
    /// For a file without a grammar, these are the languages whose code it can use.
    pub uses: Vec<&'static CodeRules>,
}

impl Scan {
    pub fn imports(&self) -> Vec<Import> {
        postcard::from_bytes(&self.imports).unwrap_or_default()
    }

    pub fn has_same_imports(&self, other: &Self) -> bool {
        let on_any_line = |import| Import { line: 0, ..import };
        let [a, b] = [self, other].map(|it| it.imports().into_iter().map(on_any_line));
        self.failure == other.failure && self.rules == other.rules && a.eq(b)
    }

    pub fn heap_bytes(&self) -> usize {
        let suspects = self.suspects.as_ref().map_or(0, Suspects::heap_bytes);
        size_of::<Self>() + self.imports.len() + suspects
    }
}

/// Reads files one after another through the same buffers, without mapping them.
pub struct Scanner<'a> {
    vfs: &'a Vfs,
    cache: &'a Cache<Vec<Import>>,
    reader: Reader<'a>,
    bytes: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub fn new(vfs: &'a Vfs, cache: &'a Cache<Vec<Import>>) -> Self {
        Self {
            vfs,
            cache,
            reader: vfs.contents().reader(),
            bytes: Vec::new(),
        }
    }

    /// `path` must be listed in a view of this policy.
    pub fn scan(&mut self, path: &RelPath, stamp: &Stamp) -> Scan {
        let is_code = CodeRules::of(path).is_some();
        let is_whole = is_code || stamp.size <= MAX_FOREIGN_BYTES;
        if self.read(path, stamp, is_whole).is_none() {
            return Scan {
                failure: Some(Failure::Unreadable),
                ..Scan::default()
            };
        }
        let mut scan = Scan::default();
        if !is_code && vfs::text::looks_binary(&self.bytes) {
            scan.suspects = Some(Suspects::default());
            return scan;
        }
        let text = vfs::text::decode(&self.bytes).text;
        scan.rules = CodeRules::of_text(path, &text).filter(|_| is_whole);
        let suspects = if scan.rules.is_none() {
            let is_used = |it: &&CodeRules| it.is_used_by(path, &text);
            scan.uses = code_rules().filter(is_used).collect();
            Suspects::in_foreign(&text, &scan.uses)
        } else if let Some(imports) = self.imports(path, &text) {
            scan.imports = postcard::to_stdvec(&*imports).unwrap_or_default().into();
            Suspects::in_code(&text, &imports)
        } else {
            scan.failure = Some(Failure::Unparsed);
            Suspects::default()
        };
        scan.suspects =
            Some(suspects).filter(|it| is_whole && it.heap_bytes() <= MAX_SUSPECT_BYTES);
        scan
    }

    fn imports(&self, path: &RelPath, text: &str) -> Option<Arc<Vec<Import>>> {
        let parser = recognise_text(path.as_path(), text)?.1.parser;
        match parser.has_cheap_imports() {
            true => Analysis::analyse(parser, text).ok().map(Arc::new),
            false => self.cache.get(path.as_path(), text).0.ok(),
        }
    }

    fn read(&mut self, path: &RelPath, stamp: &Stamp, is_whole: bool) -> Option<()> {
        let bytes = &mut self.bytes;
        if is_whole && stamp.size > vfs::MAX_READ_BYTES {
            return None;
        }
        let wanted = if is_whole { usize::MAX } else { HEAD_BYTES };
        let copy = |found: &[u8]| {
            bytes.clear();
            bytes.extend_from_slice(&found[..found.len().min(wanted)]);
        };
        self.reader.with_file(path, stamp, Retain::No, copy).ok()?;
        vfs::text::mask(&self.vfs.policy().masker, bytes);
        Some(())
    }
}
