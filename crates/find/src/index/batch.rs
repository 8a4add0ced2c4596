//! Reads a batch of files, and counts their terms.

use foldhash::HashMap;
use vfs::{Cancel, RelPath, Retain, Stamp, Vfs, text};

use super::segment::{Builder, Occurrences, Segment};
use crate::headers::defined_name;
use crate::role::{Role, folders_and_module, has_inline_tests};
use crate::terms::{Field, Term, tokenize};

/// A larger file is left out.
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// Past this many terms in a file, only its words are added, and no more whole identifiers. Tables
/// of constants would otherwise take most of the index.
const MAX_TERMS_WITH_COMPOUNDS: usize = 4096;

/// One version of a file.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Listed {
    pub path: RelPath,
    pub stamp: Stamp,
    /// A write within one tick of the clock leaves the stamp as it is, but moves this.
    pub changed_at: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Text {
        role: Role,
        words: u32,
        /// The file is source code with its own tests in it.
        has_tests: bool,
    },
    Binary,
    TooLarge,
    Unreadable,
}

pub(super) struct Batch {
    pub files: Vec<(Listed, Content)>,
    pub segment: Segment,
}

impl Batch {
    /// Returns `None` if the request was cancelled.
    pub fn read(vfs: &Vfs, files: &[&Listed], cancel: &Cancel) -> Option<Self> {
        let (mut builder, mut contents) = (Builder::default(), Vec::with_capacity(files.len()));
        let (mut buffer, mut counts) = (Vec::new(), HashMap::default());
        for (number, &file) in files.iter().enumerate() {
            if cancel.is_cancelled() {
                return None;
            }
            let content = match load(vfs, file, &mut buffer) {
                Ok(bytes) => count_terms(&file.path, &text::decode(&bytes).text, &mut counts),
                Err(content) => content,
            };
            for (term, occurrences) in counts.drain() {
                builder.add(term, number, occurrences);
            }
            counts.shrink_to(MAX_TERMS_WITH_COMPOUNDS / 2);
            contents.push((file.clone(), content));
        }
        Some(Self {
            files: contents,
            segment: builder.finish(),
        })
    }
}

/// Returns a text file's bytes with its secrets masked, or else what it is.
fn load(vfs: &Vfs, file: &Listed, buffer: &mut Vec<u8>) -> Result<Vec<u8>, Content> {
    let copy = |bytes: &[u8]| match bytes.len() as u64 {
        _ if text::looks_binary(bytes) => Err(Content::Binary),
        0..=MAX_FILE_BYTES => Ok(bytes.to_vec()),
        _ => Err(Content::TooLarge),
    };
    let copied = (vfs.contents()).with_file(&file.path, &file.stamp, Retain::No, buffer, copy);
    let mut bytes = copied.map_err(|_| Content::Unreadable)??;
    text::mask(&vfs.policy().masker, &mut bytes);
    Ok(bytes)
}

fn count_terms(path: &RelPath, text: &str, counts: &mut HashMap<Term, Occurrences>) -> Content {
    let role = Role::of(path, text);
    let mut add = |term, is_defined, is_optional: bool| {
        if !is_optional || counts.len() < MAX_TERMS_WITH_COMPOUNDS || counts.contains_key(&term) {
            let occurrences = counts.entry(term).or_default();
            occurrences.count += 1;
            occurrences.is_defined |= is_defined;
        }
    };
    let mut words = 0;
    for line in text.lines().map(str::as_bytes) {
        let name = role.is_code().then(|| defined_name(line));
        let name = name.flatten().unwrap_or_default();
        let mut is_one_word = !name.is_empty();
        tokenize(line, |token| {
            let is_defined = name.contains(&token.bytes.start);
            is_one_word &= !(is_defined && token.is_compound);
            words += u32::from(!token.is_compound);
            add(token.term, is_defined, token.is_compound);
        });
        // A defined compound is always a whole name, so only a single word needs a term for that.
        if is_one_word {
            add(Term::of(&line[name]).within(Field::Name), true, false);
        }
    }
    let (folders, module) = folders_and_module(path.as_bytes());
    for (part, field) in [
        (folders, Field::Folder),
        (module, Field::FileName),
        (path.file_name(), Field::FileName),
    ] {
        tokenize(part, |token| add(token.term.within(field), false, false));
    }
    let has_tests = role == Role::Source && has_inline_tests(text);
    Content::Text {
        role,
        words,
        has_tests,
    }
}
