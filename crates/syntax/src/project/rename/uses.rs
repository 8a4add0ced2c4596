//! Judges which occurrences of a name, in one file, mean the symbol that is being renamed.
//!
//! An occurrence that is left is listed for the caller, while a wrong change would go unseen. So
//! where the syntax gives a reason for doubt, the name stays.

use std::ops::Range;

use itertools::Itertools;

use super::receivers::Receivers;
use crate::derived_names::Derivation;
use crate::language::{CodeRules, Language};
use crate::prefilter::last_word;
use crate::project::bindings::ImportSource;
use crate::project::context::{Definition, ParsedFile, Project, Result};
use crate::project::words::Word;
use crate::spelling::Spelling;
use crate::symbol::{Kind, Symbol};
use crate::usage::{Local, NameRole, Usage};

/// One occurrence in code.
pub struct Use {
    word: Word,
    usage: Usage,
}

impl Use {
    pub fn change(&self, new: &str) -> (Range<usize>, String) {
        let (range, old) = (self.word.range(), &self.word.name);
        match self.usage.role {
            NameRole::Shorthand => (range, format!("{old}: {new}")),
            NameRole::Bound => (range, format!("{old}=\"{new}\"")),
            NameRole::Braced => (range.start - 1..range.end, format!("{old}={{{new}")),
            NameRole::Directive => (range, format!("{old}={{{new}}}")),
            NameRole::Rebinding => (range, format!("{old} = {new}")),
            _ => (range, new.to_owned()),
        }
    }

    /// Returns whether the scope around the name decides what it means.
    fn is_bare(&self) -> bool {
        self.word.receiver.is_none() && !matches!(self.usage.role, NameRole::Key | NameRole::Field)
    }
}

pub struct Uses<'a> {
    project: &'a Project<'a>,
    file: &'a ParsedFile,
    renamed: &'a Definition,
    rules: &'static CodeRules,
    spelling: &'static Spelling,
    receivers: Receivers<'a>,
    /// The symbol is named through an object or a type.
    is_member: bool,
}

impl<'a> Uses<'a> {
    /// `namespace` holds the words that qualify the symbol.
    pub fn new(
        project: &'a Project<'a>,
        file: &'a ParsedFile,
        renamed: &'a Definition,
        rules: &'static CodeRules,
        namespace: &'a [String],
    ) -> Self {
        let (symbol, parent) = (&renamed.symbol, renamed.outline.parent(&renamed.symbol));
        // The functions of a Ruby module are mixed into classes.
        let is_mixed_in = rules.implicit_self
            && rules.linkage.is_none()
            && symbol.kind.is_callable()
            && parent.is_some_and(|it| it.kind == Kind::Module);
        Self {
            project,
            file,
            renamed,
            rules,
            spelling: Spelling::of_text(file.path.as_path(), &file.text),
            receivers: Receivers::new(project, file, renamed, namespace),
            is_member: renamed.is_member() && symbol.kind != Kind::Table || is_mixed_in,
        }
    }

    pub fn find(&self) -> Result<Vec<Use>> {
        let mut all = self.in_code(&self.renamed.symbol.name)?;
        let is_fixture = self.renamed.is_fixture();
        // In `parse.parse()`, the bare name is the function's module.
        let names_module = self.renamed.symbol.kind.is_callable()
            && !self.is_member
            && !self.is_home()
            && (all.iter()).any(|it| it.word.receiver.as_ref() == Some(&it.word.name));
        let is_hidden = self.is_another_bare_name();
        // A constructor's named argument is a field only if no parameter takes it.
        let has_parameter = self.is_home() && all.iter().any(|it| self.other_local(it).is_some());
        // C# names properties after their types, and `Color.Red` may then mean either.
        let is_also_a_type = self.is_member
            && !self.renamed.symbol.kind.is_type()
            && (all.iter()).any(|it| it.usage.role == NameRole::Type && it.is_bare());
        all.retain(|it| {
            let kind = self.renamed.symbol.kind;
            let is_variable = !kind.is_callable() && !kind.is_type();
            match (it.usage.role, &it.word.receiver) {
                _ if self.declared_at(it.word.offset).is_some() => true,
                (role, None)
                    if is_also_a_type && (role == NameRole::Type || it.word.is_qualifier) =>
                {
                    false
                }
                // A test gets a fixture through a parameter, and never through an object.
                (_, Some(_)) if is_fixture && self.is_member => false,
                (NameRole::Value | NameRole::Field, _) if !is_variable => false,
                (NameRole::Key, _) => {
                    is_variable
                        && self.is_member
                        && !has_parameter
                        && self.is_given_to_owner(&it.word)
                }
                _ if self.spelling.is_always_qualified => {
                    self.receivers.is_owner(&it.word)
                        && self.file.path.parent() == self.renamed.path.parent()
                }
                (_, Some(_)) if self.is_member => self.receivers.may_have_member(&it.word),
                (_, Some(_)) => self.receivers.is_namespace(&it.word),
                (NameRole::Field, None) => !self.is_member || self.receivers.is_in_owner(&it.word),
                _ => match it.usage.means_local() {
                    Some(local) => self.is_meant_by(local),
                    None => !names_module && !is_hidden(&it.word) && self.is_in_scope(&it.word),
                },
            }
        });
        Ok(all)
    }

    /// Changes the names that are certainly made from the symbol's.
    pub fn derived_changes(&self, new: &str) -> Result<Vec<(Range<usize>, String)>> {
        let language = Language::of(self.renamed.path.as_path());
        let mut changes = Vec::new();
        for derivation in language.into_iter().flat_map(Derivation::of) {
            if let Some(is_certain) = derivation.is_certain
                && derivation.applies_in(self.file.path.as_path())
                && let Some(old) = derivation.apply(&self.renamed.symbol.name)
                && let Some(new) = derivation.apply(new)
            {
                let mut uses = self.in_code(&old)?;
                uses.retain(|it| {
                    it.usage.role != NameRole::Key && is_certain(&self.file.text[it.word.offset..])
                });
                changes.extend(uses.iter().map(|it| it.change(&new)));
            }
        }
        Ok(changes)
    }

    /// Returns the offsets of those `uses` whose receiver may be of any type, one for each receiver.
    pub fn guesses(&self, uses: &[Use]) -> Vec<usize> {
        let words = uses.iter().map(|it| &it.word).filter(|it| {
            self.is_member
                && it.receiver.is_some()
                && self.declared_at(it.offset).is_none()
                && !self.receivers.is_known(it)
        });
        // Each expression is a receiver of its own.
        let receiver = |it: &&Word| {
            it.receiver
                .clone()
                .filter(|it| !it.is_empty())
                .ok_or(it.offset)
        };
        words.unique_by(receiver).map(|it| it.offset).collect()
    }

    /// Finds an occurrence of `new` that would hide one of `uses`, or that one of them would hide.
    pub fn rival(&self, new: &str, uses: &[Use]) -> Result<Option<usize>> {
        let bare = || uses.iter().filter(|it| it.is_bare());
        let is_rival = |it: &Use| match (it.usage.means_local(), self.is_member) {
            _ if self.spelling.is_always_qualified => false,
            (Some(local), _) if it.is_bare() => bare().any(|own| {
                let is_hidden = !matches!(own.usage.role, NameRole::Use | NameRole::Type)
                    && local.scope.contains(&own.word.offset);
                is_hidden && (!self.is_member || self.rules.implicit_self)
            }),
            (_, true) => {
                let is_implicit = it.is_bare() && self.rules.implicit_self && it.word.is_called;
                (it.word.is_on_self() || is_implicit) && self.receivers.is_in_owner(&it.word)
            }
            (_, false) => it.is_bare() && !self.names_member(&it.word) && bare().next().is_some(),
        };
        Ok(self
            .in_code(new)?
            .into_iter()
            .find(is_rival)
            .map(|it| it.word.offset))
    }

    fn in_code(&self, name: &str) -> Result<Vec<Use>> {
        let ParsedFile { path, text, .. } = self.file;
        let found = self.project.occurrences_in(path, text.clone(), name);
        if found.words.is_empty() {
            return Ok(Vec::new());
        }
        let usages = found.usages()?;
        let all = found.words.into_iter().zip(usages);
        let in_code = all.filter(|(word, usage)| {
            word.is_in_code(usage) || self.declared_at(word.offset).is_some()
        });
        let with_receiver = |(mut word, mut usage): (Word, Usage)| {
            // A grammar may take a value for a type, as in Go's `table[index](1)`.
            let kind = self.renamed.symbol.kind;
            if usage.role == NameRole::Type
                && !kind.is_type()
                && kind != Kind::Module
                && !self.is_member
            {
                usage.role = NameRole::Plain;
            }
            if usage.role == NameRole::Member && word.receiver.is_none() {
                let before = text[..word.offset]
                    .trim_end()
                    .trim_end_matches(['.', ':', '-', '>']);
                word.receiver = Some(last_word(before).to_owned());
            }
            Use { word, usage }
        };
        Ok(in_code.map(with_receiver).collect())
    }

    fn is_home(&self) -> bool {
        self.file.path == self.renamed.path
    }

    fn declared_at(&self, offset: usize) -> Option<&Symbol> {
        let mut symbols = self.file.outline.symbols().iter();
        symbols
            .find(|it| it.name_offset == offset && !it.kind.is_titled() && it.kind != Kind::Package)
    }

    fn names_member(&self, word: &Word) -> bool {
        let named = self.declared_at(word.offset);
        !self.rules.implicit_self && named.is_some_and(|it| self.file.definition(it).is_member())
    }

    fn other_local<'u>(&self, it: &'u Use) -> Option<&'u Local> {
        it.usage.means_local().filter(|it| !self.is_meant_by(it))
    }

    /// Returns whether a local is the symbol itself, or a test's parameter that asks for it.
    fn is_meant_by(&self, local: &Local) -> bool {
        let asks_for_fixture = || {
            let outline = &self.file.outline;
            let holder = outline.innermost_at(local.offset);
            holder.is_some_and(|it| {
                let header = self
                    .file
                    .text
                    .get(it.name_offset..local.offset)
                    .unwrap_or_default();
                header.matches('(').count() > header.matches(')').count()
                    && header.matches('\n').count() <= it.signature_end_line - it.name_line
                    && self.file.definition(it).test_role().is_some()
            })
        };
        self.is_home() && local.offset == self.renamed.symbol.name_offset
            || self.renamed.is_fixture() && asks_for_fixture()
    }

    /// Returns a test for whether the bare name is a package's or the language's own in this file.
    fn is_another_bare_name(&self) -> impl Fn(&Word) -> bool {
        let ParsedFile { path, text, .. } = self.file;
        let name = &self.renamed.symbol.name;
        let source = self.project.source_of(path, text, name);
        let is_near = self.is_home()
            || self.rules.folder_scope && path.parent() == self.renamed.path.parent();
        let is_built_in =
            source.is_none() && !is_near && !self.is_member && self.spelling.is_built_in(name);
        let is_foreign = matches!(source, Some(ImportSource::Package(_)));
        move |word| is_foreign || is_built_in && !text[word.range().end..].starts_with(" as ")
    }

    /// Without a receiver, a member can be named only where its language or its type's body allows.
    fn is_in_scope(&self, word: &Word) -> bool {
        let innermost = self.file.outline.innermost_at(word.offset);
        !self.is_member
            || self.renamed.symbol.kind == Kind::Variant
            || self.rules.implicit_self && self.receivers.may_inherit(word)
            || self.receivers.is_in_owner(word)
                && innermost.is_some_and(|it| !it.kind.is_callable())
    }

    /// Recognises the `name` of `Owner(name = 1)` and of `Owner { name: 1 }`.
    fn is_given_to_owner(&self, word: &Word) -> bool {
        let (before, mut depth) = (&self.file.text[..word.offset], 0);
        let opener = before.rfind(|c| {
            depth += i32::from(")]}".contains(c)) - i32::from("([{".contains(c));
            depth < 0
        });
        let callee = opener.map(|at| last_word(before[..at].trim_end().trim_end_matches("()")));
        callee.is_some() && callee == self.receivers.owner()
    }
}
