//! Works out a rename without types, and finds the definitions that a new name would collide with.

use vfs::RelPath;

use super::context::{Definition, ParsedFile, Project, Result};
use super::lookup::ImportSource;
use super::words::{Occurrences, Word};
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::outline::Outline;
use crate::spelling::Spelling;
use crate::symbol::{Kind, Symbol};

pub enum ByName {
    /// The occurrences to change.
    Places(Vec<Occurrences>),
    /// Every definition of the name, since there are several.
    Ambiguous(Vec<Definition>),
    /// These files hold the name, and may define it, but could not be parsed.
    Unparsed(Vec<RelPath>),
    /// At this line the new name already means something else.
    Collision(RelPath, usize),
}

impl Project<'_> {
    /// Finds a definition of `new` in the scope that `renamed` is defined in.
    pub fn sibling_named(&self, renamed: &Definition, new: &str) -> Result<Option<Definition>> {
        let scope = |it: &Definition| {
            let name = it.outline.qualified_name(&it.symbol);
            name.strip_suffix(&it.symbol.name).map(str::to_owned)
        };
        let rules = renamed.rules();
        let shares_scope = |path: &RelPath| {
            let rules = rules.filter(|it| CodeRules::of(path) == Some(it));
            rules.is_some_and(|it| it.folder_scope && path.parent() == renamed.path.parent())
        };
        let mut files = self.files_containing(&[new])?;
        files.retain(|it| *it == renamed.path || shares_scope(it));
        let found = self.find_in_each(&files, &mut Vec::new(), |path| {
            let file = self.parse(path, self.read(path)?)?;
            let is_named = |it: &&Symbol| it.name == new && introduces(&file.outline, it);
            let symbols = file.outline.symbols().iter().filter(is_named);
            Ok(symbols.map(|it| file.definition(it)).collect())
        })?;
        Ok(found.into_iter().find(|it| scope(it) == scope(renamed)))
    }

    /// Chooses every use of the symbol's name in its language, except those that plainly mean
    /// something else.
    pub fn rename_by_name(&self, renamed: &Definition, new: &str) -> Result<ByName> {
        let name = &renamed.symbol.name;
        let Some(rules) = renamed.rules() else {
            return Ok(ByName::Unparsed(vec![renamed.path.clone()]));
        };
        let (mut files, mut unparsed) = (self.files_with(name)?, Vec::new());
        files.retain(|it| self.rules_of(it) == Some(rules));
        let parsed = self.find_in_each(&files, &mut unparsed, |path| {
            Ok(vec![self.parse(path, self.read(path)?)?])
        })?;
        if !unparsed.is_empty() {
            return Ok(ByName::Unparsed(unparsed));
        }
        let mut definitions = Vec::new();
        for file in &parsed {
            // With linkage, a prototype is the same function as its definition.
            let is_other = |it: &&Symbol| {
                it.name == *name
                    && introduces(&file.outline, it)
                    && (it.kind != Kind::Declaration || rules.linkage.is_none())
            };
            let symbols = file.outline.symbols().iter().filter(is_other);
            definitions.extend(symbols.map(|it| file.definition(it)));
        }
        if definitions.len() > 1 {
            return Ok(ByName::Ambiguous(definitions));
        }
        let mut places = Vec::new();
        for file in &parsed {
            let uses = Uses {
                project: self,
                file,
                renamed,
                rules,
            };
            let found = uses.of(name);
            if found.words.is_empty() {
                continue;
            }
            if let Some(word) = uses.taken(new, &found.words) {
                let line = Lines::new(&file.text).line_at(word.offset);
                return Ok(ByName::Collision(file.path.clone(), line));
            }
            places.push(found);
        }
        Ok(ByName::Places(places))
    }
}

/// Returns false for a symbol that only repeats a name: an `impl` block, an overload, a constructor,
/// or the struct inside a typedef of its name.
fn introduces(outline: &Outline, symbol: &Symbol) -> bool {
    let owner = outline.owner(symbol).and_then(|it| it.rsplit('.').next());
    !symbol.kind.is_titled()
        && !symbol.kind.extends_type()
        && !outline.is_overload(symbol)
        && (owner != Some(&symbol.name) || symbol.kind == Kind::Variant)
}

/// Judges the occurrences in one file.
struct Uses<'a> {
    project: &'a Project<'a>,
    file: &'a ParsedFile,
    renamed: &'a Definition,
    rules: &'static CodeRules,
}

impl Uses<'_> {
    fn in_code(&self, name: &str) -> Occurrences {
        let ParsedFile { path, text, .. } = self.file;
        let mut found = self.project.occurrences_in(path, text.clone(), name);
        found.words.retain(|it| it.is_code);
        found
    }

    fn of(&self, name: &str) -> Occurrences {
        let mut found = self.in_code(name);
        let is_foreign = matches!(self.source_of(name), Some(ImportSource::Package(_)));
        let parameters = found.words.iter().filter_map(|it| self.function_taking(it));
        let shadowing = Vec::from_iter(parameters);
        found.words.retain(|word| {
            let is_shadowed = shadowing.iter().any(|it| it.bytes.contains(&word.offset));
            let declares = |it: &Symbol| it.name_offset == word.offset;
            match &word.receiver {
                _ if self.file.outline.symbols().iter().any(declares) => true,
                Some(receiver) => self.may_qualify(word, receiver),
                None => !is_foreign && !is_shadowed && !self.is_key(word) && self.is_in_scope(word),
            }
        });
        found
    }

    /// Finds an occurrence of `new` that would hide one of `uses`, or that one of them would hide.
    fn taken(&self, new: &str, uses: &[Word]) -> Option<Word> {
        let is_bare = |it: &Word| it.receiver.is_none();
        let is_rival = |it: &Word| match self.renamed.is_member() {
            true => {
                (it.is_on_self() || is_bare(it) && self.rules.implicit_self && it.is_called)
                    && self.is_in_owner(it)
            }
            false => {
                is_bare(it)
                    && !self.is_key(it)
                    && !self.names_member(it)
                    && uses.iter().any(is_bare)
            }
        };
        self.in_code(new).words.into_iter().find(is_rival)
    }

    fn names_member(&self, word: &Word) -> bool {
        let mut symbols = self.file.outline.symbols().iter();
        let named = symbols.find(|it| it.name_offset == word.offset);
        !self.rules.implicit_self && named.is_some_and(|it| self.file.definition(it).is_member())
    }

    fn source_of(&self, name: &str) -> Option<ImportSource> {
        (self.project).source_of(&self.file.path, &self.file.text, name)
    }

    fn may_qualify(&self, word: &Word, receiver: &str) -> bool {
        let owner = self.renamed.outline.owner(&self.renamed.symbol);
        let is_path = self.file.text[..word.offset].ends_with("::");
        match self.source_of(receiver) {
            Some(ImportSource::Package(_)) => false,
            Some(_) => true,
            None if word.is_on_self() => self.renamed.is_member(),
            None if owner.is_some_and(|it| it.rsplit('.').next() == Some(receiver)) => true,
            // `Vec::new` is not ours, but `crate::a::new` may be.
            None if is_path => !receiver.starts_with(char::is_uppercase),
            None => {
                let path = self.renamed.path.as_path().with_extension("");
                self.renamed.is_member()
                    || receiver == "exports"
                    || path.iter().any(|it| it == receiver)
            }
        }
    }

    /// Without a receiver, a member can be named only where its language or its type's body allows.
    fn is_in_scope(&self, word: &Word) -> bool {
        let innermost = self.holders(word).next();
        !self.renamed.is_member()
            || self.rules.implicit_self
            || self.renamed.symbol.kind == Kind::Variant
            || self.is_in_owner(word) && innermost.is_some_and(|it| !it.kind.is_callable())
    }

    fn holders(&self, word: &Word) -> impl Iterator<Item = &Symbol> {
        let (offset, symbols) = (word.offset, self.file.outline.symbols().iter().rev());
        symbols.filter(move |it| it.bytes.contains(&offset))
    }

    fn is_in_owner(&self, word: &Word) -> bool {
        let owner = self.renamed.outline.owner(&self.renamed.symbol);
        self.holders(word).any(|it| Some(&*it.name) == owner)
    }

    /// Returns the characters on either side of a word, beyond any white space.
    fn neighbours(&self, word: &Word) -> (&str, &str) {
        let (text, range) = (&self.file.text, word.range());
        (
            text[..range.start].trim_end(),
            text[range.end..].trim_start(),
        )
    }

    /// Recognises a named argument, and the key of an object or a struct.
    fn is_key(&self, word: &Word) -> bool {
        let (before, after) = self.neighbours(word);
        let has_bare_keys = Spelling::of(self.file.path.as_path()).has_bare_keys;
        let is_named_argument = self.file.text[word.range().end..].starts_with('=')
            && !after.starts_with("==")
            && !after.starts_with("=>");
        let is_label = has_bare_keys && after.starts_with(':') && !after.starts_with("::");
        before.ends_with(['(', ',', '{']) && (is_named_argument || is_label)
    }

    /// Returns the function of which `word` is a parameter.
    fn function_taking(&self, word: &Word) -> Option<&Symbol> {
        let function = self
            .holders(word)
            .next()
            .filter(|it| it.kind.is_callable())?;
        let header = self.file.text.get(function.name_offset..word.offset)?;
        let (before, after) = self.neighbours(word);
        let is_parameter = header.matches('(').count() == 1
            && !header.contains(')')
            && !self.renamed.symbol.kind.is_type()
            && before.ends_with(['(', ',', '*'])
            && after.starts_with([',', ')', ':', '=', '?'])
            && !after.starts_with("::");
        is_parameter.then_some(function)
    }
}
