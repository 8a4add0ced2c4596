//! Works out a rename without types, and finds the definitions that a new name would collide with.

mod receivers;
mod uses;

use std::ops::Range;
use std::sync::Arc;

use vfs::RelPath;

use self::uses::Uses;
use super::context::{Definition, Project, Result};
use crate::import::Role;
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::outline::Outline;
use crate::prefilter::identifiers;
use crate::spelling::Spelling;
use crate::symbol::{Kind, Symbol};
use crate::testing::TestRole;

pub struct RenamedFile {
    pub path: RelPath,
    pub text: Arc<str>,
    /// The ranges are in order.
    pub changes: Vec<(Range<usize>, String)>,
    /// The offsets of changed members whose receiver is of an unknown type, one for each receiver.
    pub guesses: Vec<usize>,
}

pub enum ByName {
    Changes(Vec<RenamedFile>),
    /// Every definition of the name, since there are several.
    Ambiguous(Vec<Definition>),
    /// These files hold the name, and may define it, but could not be parsed.
    Unparsed(Vec<RelPath>),
    /// At this line the new name already means something else.
    Collision(RelPath, usize),
}

impl Definition {
    /// Returns whether a test gets this function's result by having a parameter of its name.
    pub fn is_fixture(&self) -> bool {
        self.test_role() == Some(TestRole::Fixture)
    }
}

impl Project<'_> {
    /// Returns where the symbol's file must go once the symbol is called `new`, if it cannot stay.
    pub fn file_named_after(&self, renamed: &Definition, new: &str) -> Option<RelPath> {
        let (path, symbol) = (renamed.path.as_path(), &renamed.symbol);
        let is_named = Spelling::of(path).names_files_after_types
            && symbol.kind.is_type()
            && path.file_stem()? == symbol.name.as_str();
        let is_public = renamed.text[symbol.bytes.start..symbol.name_offset].contains("public ");
        let target = path.with_file_name(new).with_extension(path.extension()?);
        (is_named && (is_public || !self.namespace_of(renamed).is_empty()))
            .then(|| RelPath::from_path(&target))
    }

    /// Returns the words of the package and the modules that a symbol is declared in.
    fn namespace_of(&self, symbol: &Definition) -> Vec<String> {
        let outline = &symbol.outline;
        let statement = (outline.symbols().iter()).find(|it| it.kind == Kind::Package);
        let package = statement.map(|it| outline.qualified_name(it)).or_else(|| {
            let imports = self
                .syntax
                .imports
                .analyse(&symbol.path, &symbol.text)
                .ok()?;
            Some(
                imports
                    .iter()
                    .find(|it| it.role == Role::Package)?
                    .path
                    .clone(),
            )
        });
        let owners = outline.qualified_name(&symbol.symbol);
        let owners = owners.strip_suffix(&symbol.symbol.name).unwrap_or_default();
        let words = identifiers(package.as_deref().unwrap_or_default()).chain(identifiers(owners));
        words.map(str::to_owned).collect()
    }

    /// Finds a member `new` of a type that is the owner of `renamed`, extends it, or is extended by it.
    fn relative_named(&self, renamed: &Definition, new: &str) -> Result<Option<Definition>> {
        let owner = |it: &Definition| {
            let name = it.outline.owner(&it.symbol).filter(|_| it.is_member())?;
            name.rsplit('.').next().map(str::to_owned)
        };
        let extends = |member: &Definition, other: &Definition| {
            let parent = member.outline.parent(&member.symbol);
            let header =
                parent.and_then(|it| member.text[it.name_offset..].split(['{', '\n']).next());
            identifiers(header.unwrap_or_default()).any(|it| Some(it) == owner(other).as_deref())
        };
        if !renamed.is_member() {
            return Ok(None);
        }
        Ok(self.definitions(new)?.found.into_iter().find(|it| {
            it.rules() == renamed.rules()
                && it.is_member()
                && (extends(it, renamed) || extends(renamed, it))
        }))
    }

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
        let spelling = Spelling::of_text(renamed.path.as_path(), &renamed.text);
        let Some(rules) = renamed.rules() else {
            return Ok(ByName::Unparsed(vec![renamed.path.clone()]));
        };
        let (mut files, mut unparsed) = (self.files_with(name, spelling)?, Vec::new());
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
        // Elixir's functions of one name are renamed together, unless one arity was named.
        definitions.dedup_by(|a, b| {
            renamed.symbol.arity.is_none()
                && a.symbol.arity.is_some()
                && (&a.path, a.symbol.parent) == (&b.path, b.symbol.parent)
        });
        if definitions.len() > 1 {
            return Ok(ByName::Ambiguous(definitions));
        }
        if let Some(it) = self.relative_named(renamed, new)? {
            return Ok(ByName::Collision(it.path, it.symbol.name_line));
        }
        let (namespace, mut changed) = (self.namespace_of(renamed), Vec::new());
        for file in &parsed {
            let uses = Uses::new(self, file, renamed, rules, &namespace);
            let found = uses.find()?;
            if found.is_empty() {
                continue;
            }
            if let Some(offset) = uses.rival(new, &found)? {
                let line = Lines::new(&file.text).line_at(offset);
                return Ok(ByName::Collision(file.path.clone(), line));
            }
            let mut changes = uses.derived_changes(new)?;
            changes.extend(found.iter().map(|it| it.change(new)));
            changes.sort_by_key(|it| it.0.start);
            changed.push(RenamedFile {
                path: file.path.clone(),
                text: file.text.clone(),
                changes,
                guesses: uses.guesses(&found),
            });
        }
        Ok(ByName::Changes(changed))
    }
}

/// Returns false for a symbol that only repeats a name: an extension, an overload, a constructor,
/// or the struct inside a typedef of its name.
fn introduces(outline: &Outline, symbol: &Symbol) -> bool {
    let owner = outline.owner(symbol).and_then(|it| it.rsplit('.').next());
    !symbol.kind.is_titled()
        && !symbol.kind.extends_type()
        && symbol.kind != Kind::Package
        && !outline.is_overload(symbol)
        && (owner != Some(&symbol.name) || symbol.kind == Kind::Variant)
}
