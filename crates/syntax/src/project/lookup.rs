//! Finds what one name means without types: in its own file, through an import, or else anywhere.

use std::sync::Arc;

use vfs::RelPath;

use super::bindings::ImportSource;
use super::context::{Definition, ParsedFile, Project, Result};
use super::exports::{DEFAULT, aliased_by, imported_name};
use super::words::Word;
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::name::prefer;
use crate::prefilter::word_offsets;
use crate::spelling::Spelling;
use crate::symbol::Kind;

/// What a name may mean.
pub enum Resolution {
    /// A parameter or a local variable, which is introduced at this offset.
    Local(usize),
    Symbols(Vec<Definition>),
    /// The file and the offset of each field of that name.
    Fields(Vec<(RelPath, usize)>),
    /// A module of the project.
    Module(Vec<RelPath>),
    /// The symbol `name` of a package.
    Package {
        package: String,
        name: String,
    },
}

impl Definition {
    /// Returns whether the symbol belongs to a type, and so is named through a receiver.
    pub fn is_member(&self) -> bool {
        match self.outline.parent(&self.symbol) {
            // A constructor's parameter can be a property too.
            Some(parent) if parent.kind.is_callable() => self.symbol.kind == Kind::Property,
            Some(parent) => parent.kind.is_type() || parent.kind.extends_type(),
            None => self.outline.owner(&self.symbol).is_some(),
        }
    }
}

impl Project<'_> {
    pub fn resolve_word(&self, path: &RelPath, text: &Arc<str>, word: &Word) -> Result<Resolution> {
        let own = self.parse(path, text.clone())?;
        let line = Lines::new(text).line_at(word.offset);
        let is_bare = word.receiver.is_none();
        let uses = self.occurrences_in(path, text.clone(), &word.name);
        let mut usages = uses.words.iter().zip(uses.usages().unwrap_or_default());
        if let Some((_, usage)) = usages.find(|it| it.0.offset == word.offset && is_bare)
            && let Some(local) = usage.means_local()
            && !(own.outline.symbols().iter()).any(|it| it.name_offset == local.offset)
        {
            return Ok(Resolution::Local(local.offset));
        }
        let imported = word.receiver.as_deref().unwrap_or(&word.name);
        let original = aliased_by(text, imported);
        let (name, owner) = match original {
            Some(original) if is_bare => (original, None),
            _ => (&word.name[..], original.or(word.receiver.as_deref())),
        };
        let source = (self.source_of(path, text, imported))
            .or_else(|| self.source_of(path, text, original?));
        let is_unbound = source.is_none();
        let sources = match source {
            Some(ImportSource::Package(package)) => {
                let name = name.to_owned();
                return Ok(Resolution::Package { package, name });
            }
            Some(ImportSource::Files(files)) => files,
            _ => Vec::new(),
        };
        if is_bare && !sources.is_empty() && imported_name(text, &word.name) == DEFAULT {
            let found = self.exported_as(&sources, DEFAULT);
            return Ok(match found.is_empty() {
                true => Resolution::Module(sources),
                false => Resolution::Symbols(found),
            });
        }
        let used = self.callees(path, text, line..=line)?.found.into_iter();
        let sure = Vec::from_iter(used.filter(|it| it.symbol.name == name));
        if !sure.is_empty() && owner == word.receiver.as_deref() {
            return Ok(Resolution::Symbols(sure));
        }
        let exported = self.exported_as(&sources, name);
        let is_type = |name: &str| name.starts_with(char::is_uppercase);
        let is_free = owner.map_or(!word.is_qualifier, |it| !is_type(it));
        if is_free && !exported.is_empty() {
            return Ok(Resolution::Symbols(exported));
        }
        if is_unbound && self.is_the_languages_own(&own, word, owner)? {
            return Ok(Resolution::Symbols(Vec::new()));
        }
        let mut found = self.definitions(name)?.found;
        found.retain(|it| {
            let owner = it.outline.parent(&it.symbol);
            let is_member = owner.is_some_and(|it| it.kind.is_type());
            let rules = it
                .rules()
                .filter(|it| Some(*it) == CodeRules::of_text(path, text));
            let is_in_scope = it.path == *path || !(is_bare && is_member);
            rules.is_some_and(|it| is_in_scope || it.implicit_self || it.unscoped_variants)
        });
        // An alias on the way hides the definition from a search by name.
        if found.is_empty() && !exported.is_empty() {
            return Ok(Resolution::Symbols(exported));
        }
        if found.is_empty() && !is_bare {
            // Ruby's `a.price = 1` calls `price=`.
            found = self.definitions(&format!("{name}="))?.found;
            if found.is_empty() {
                return Ok(Resolution::Fields(self.fields_named(path, word)?));
            }
        }
        let is_module = is_bare && (word.is_qualifier || found.is_empty());
        if is_module && !sources.is_empty() && !found.iter().any(|it| it.symbol.kind.is_type()) {
            return Ok(Resolution::Module(sources));
        }
        let found = prefer(found, |it| {
            owner.is_some()
                && it
                    .outline
                    .owner(&it.symbol)
                    .and_then(|it| it.rsplit('.').next())
                    == owner
        });
        let written = written_path(text, word);
        let found = prefer(found, |it| it.outline.find(written).contains(&&it.symbol));
        let found = prefer(found, |it| sources.contains(&it.path));
        let is_near = is_bare || word.is_on_self();
        Ok(Resolution::Symbols(prefer(found, |it| {
            is_near && it.path == *path
        })))
    }

    /// Recognises a name that no import binds as built in, as `open`, `JSON.parse` and
    /// `std::fs::read` are. A symbol of the project that has that name is then another one.
    fn is_the_languages_own(
        &self,
        file: &ParsedFile,
        word: &Word,
        owner: Option<&str>,
    ) -> Result<bool> {
        let ParsedFile {
            path,
            text,
            outline,
        } = file;
        let written = written_path(text, word);
        Ok(match owner {
            None => {
                let has_own_scope =
                    CodeRules::of_text(path, text).is_some_and(|it| !it.folder_scope);
                has_own_scope
                    && !text
                        .lines()
                        .any(|it| it.ends_with("import *") || it.ends_with("::*;"))
                    && Spelling::of(path.as_path()).is_built_in(&word.name)
                    && outline.find(&word.name).is_empty()
            }
            Some(_) if ["std::", "core::"].iter().any(|it| written.starts_with(it)) => true,
            Some(owner) => {
                // A type parameter stands alone where it is declared.
                let is_qualifier = |at: usize| {
                    [".", "::"]
                        .iter()
                        .any(|it| text[at + owner.len()..].starts_with(it))
                };
                owner.starts_with(char::is_uppercase)
                    && word_offsets(text, owner).all(is_qualifier)
                    && !word.is_on_self()
                    && written.starts_with(owner)
                    && self.definitions(owner)?.found.is_empty()
            }
        })
    }
}

/// Returns a word with all the qualifiers that are written before it, as in `Admin::Cart.build`.
fn written_path<'a>(text: &'a str, word: &Word) -> &'a str {
    let is_in_path = |it: char| it.is_alphanumeric() || "_.:\\".contains(it);
    let start = text[..word.offset].trim_end_matches(is_in_path).len();
    &text[start..word.range().end]
}
