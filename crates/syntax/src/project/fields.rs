//! Finds where a field is declared. Fields are no symbols, so this goes by the text around a name.

use vfs::RelPath;

use super::context::{ParsedFile, Project, Result};
use super::words::Word;
use crate::name::prefer;
use crate::origin::Origin;
use crate::prefilter::last_word;
use crate::symbol::{Kind, Symbol};

const MAX_FILES: usize = 64;
const MAX_FIELDS: usize = 8;
const MODIFIERS: [&str; 9] = [
    "declare",
    "override",
    "private",
    "protected",
    "pub",
    "public",
    "readonly",
    "static",
    "abstract",
];

impl Project<'_> {
    /// Returns the file and the offset of each field that `word` may mean. After `self`, a field of
    /// the same file wins.
    pub(super) fn fields_named(
        &self,
        from: &RelPath,
        word: &Word,
    ) -> Result<Vec<(RelPath, usize)>> {
        let mut files = self.files_containing(&[&word.name])?;
        files.retain(|it| self.rules_of(it) == self.rules_of(from));
        files.sort_by_cached_key(|it| (it != from, Origin::sort_key(it)));
        files.truncate(MAX_FILES);
        let found = self.find_in_each(&files, &mut Vec::new(), |path| {
            let file = self.parse(path, self.read(path)?)?;
            let words = self
                .occurrences_in(path, file.text.clone(), &word.name)
                .words;
            let mut fields = Vec::from_iter(
                words
                    .iter()
                    .filter_map(|it| Some((owner_of_field(&file, it)?, it.offset))),
            );
            fields.dedup_by_key(|it| it.0);
            Ok(fields.into_iter().map(|it| (path.clone(), it.1)).collect())
        })?;
        let mut found = prefer(found, |it| word.is_on_self() && it.0 == *from);
        found.truncate(MAX_FIELDS);
        Ok(found)
    }
}

/// If `word` declares a field, this returns the offset of its type's name.
fn owner_of_field(file: &ParsedFile, word: &Word) -> Option<usize> {
    let holds = |it: &&Symbol| it.bytes.contains(&word.offset);
    let mut holders = file.outline.symbols().iter().rev().filter(holds).peekable();
    let is_in_function = holders.peek()?.kind.is_callable();
    let owner = holders.find(|it| it.kind.is_type() || it.kind == Kind::Type)?;
    let before = file.text[..word.offset].trim_end_matches([' ', '\t']);
    let after = &file.text[word.range().end..];
    let next = after.trim_start_matches([' ', '\t']);
    let is_typed = next.starts_with([':', '?', '!']) && !next.starts_with("::");
    let is_assigned = next.starts_with('=') && !next.starts_with("==");
    // Go writes a field's type after a space.
    let is_spaced = next.len() < after.len()
        && next.starts_with(|it: char| it.is_alphabetic() || "*[".contains(it));
    let has_modifier = MODIFIERS.contains(&last_word(before)) || before.ends_with("(crate)");
    let declares = match word.receiver {
        Some(_) => {
            word.is_on_self()
                && (is_assigned
                    || is_typed
                        && before
                            .trim_end_matches("self.")
                            .trim_end_matches(' ')
                            .ends_with('\n'))
        }
        // A constructor's parameter is a field if it has a modifier.
        None if is_in_function => has_modifier && is_typed,
        None => {
            (has_modifier || before.ends_with(['\n', '{', ',', ';']))
                && (is_typed || is_assigned || is_spaced)
        }
    };
    (declares && word.is_code).then_some(owner.name_offset)
}
