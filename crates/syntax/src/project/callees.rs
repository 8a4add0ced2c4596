//! Finds the definitions that some lines call or name.
//!
//! A name is looked up as a reader would: in the file itself, then in what it imports. In a
//! language with linkage, such as C, a call is looked up in the whole project instead. Types play
//! no part, so a method of an unknown receiver is only ever a guess.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use vfs::RelPath;

use super::bindings::Bindings;
use super::context::{Definition, ParsedFile, Project, Result};
use super::mentions::{Mention, Source, mentions};
use crate::language::{CodeRules, Linkage};
use crate::lines::Lines;
use crate::name::prefer;
use crate::resolve::{Files, Sources};
use crate::symbol::{Kind, Symbol};

/// At most this many names are looked up in the whole project.
const MAX_LOOKUPS: usize = 48;
/// A name in more files than this, such as `memset`, is slow to look up and known to any reader.
const MAX_USING_FILES: usize = 1000;
/// A name is followed through at most this many re-exports, such as a package's `__init__.py`.
const MAX_REEXPORTS: usize = 3;
/// A name with more definitions than this is reported as unresolved.
const MAX_ALTERNATIVES: usize = 3;

#[derive(Default)]
pub struct Callees {
    /// The definitions whose names can mean nothing else, by first mention, but with types last.
    pub found: Vec<Definition>,
    /// The methods of an unknown receiver, and the alternatives of a name that has a few.
    pub possible: Vec<Definition>,
    /// The names with too many definitions to list, those that were not looked up, and those whose
    /// import was not resolved or leads to a file without a grammar.
    pub unresolved: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Confidence {
    Sure,
    Guess,
}

/// A definition that a mention may mean.
type Meaning = (Confidence, Definition);

impl Project<'_> {
    /// Returns what `lines` of `text`, the contents of `path`, use from outside those lines.
    pub fn callees(
        &self,
        path: &RelPath,
        text: &Arc<str>,
        lines: RangeInclusive<usize>,
    ) -> Result<Callees> {
        self.callees_within(path, text, lines, MAX_LOOKUPS)
    }

    /// Works as [`Self::callees`] does, but looks at most `max_lookups` names up in the whole project.
    pub fn callees_within(
        &self,
        path: &RelPath,
        text: &Arc<str>,
        lines: RangeInclusive<usize>,
        max_lookups: usize,
    ) -> Result<Callees> {
        let own = self.parse(path, text.clone())?;
        let mut all = Callees::default();
        let Some(rules) = CodeRules::of_text(path, text) else {
            return Ok(all);
        };
        let (non_code, index) = (self.syntax.non_code.analyse(path, text)?, Lines::new(text));
        let mentions = mentions(&Source::new(path, text), &index, &lines, &non_code);
        let bindings = Bindings::of(self, &own, rules)?;
        // Only a file that has one of the mentioned names needs its text.
        let names: HashSet<_> = mentions.iter().map(|(_, it)| it.name).collect();
        let is_mentioned = |symbol: &Symbol| names.contains(symbol.name.as_str());
        let mut visible = self.visible_files(path, &bindings, rules);
        visible.retain(|file| self.outline(file).symbols().iter().any(is_mentioned));
        let imported = self.parse_all(&visible);
        self.check_cancelled()?;
        let is_sure = |(confidence, _): &Meaning| *confidence == Confidence::Sure;
        let (mut lookups, mut seen) = (0, HashSet::new());
        for (offset, mention) in mentions {
            let within = own.outline.enclosing(index.line_at(offset));
            let is_own_name = within.is_some_and(|it| it.name_offset == offset);
            let has_self =
                mention.is_on_self() || mention.receiver.is_none() && rules.implicit_self;
            let self_type = within.and_then(|it| own.outline.owner(it).filter(|_| has_self));
            if is_own_name || !seen.insert((mention, self_type)) {
                continue;
            }
            let mut found = meanings([&own], &mention, self_type, rules);
            if !found.iter().any(is_sure) && mention.may_be_imported() {
                let anywhere = || meanings(&imported, &mention, None, rules).into_iter();
                match bindings.sources.get(mention.name) {
                    _ if mention.receiver.is_some() || rules.folder_scope => {
                        found.extend(anywhere())
                    }
                    Some(sources) => found.extend(self.exported(&mention, sources.clone(), rules)),
                    // No import names it, so it comes through a wildcard or is built in.
                    None => found.extend(anywhere().map(|(_, it)| (Confidence::Guess, it))),
                }
            }
            if let Some(linkage) = &rules.linkage
                && found.is_empty()
                && mention.is_called
                && mention.receiver.is_none()
                && !linkage.keywords.contains(&mention.name)
            {
                lookups += 1;
                if lookups > max_lookups
                    || self.files_containing(&[mention.name])?.len() > MAX_USING_FILES
                {
                    all.unresolved.push(mention.name.to_owned());
                    continue;
                }
                let global = self
                    .definitions_among(mention.name, Some(rules))?
                    .found
                    .into_iter();
                let linked = global.filter(|it| is_linkable(it, rules, linkage));
                found.extend(linked.map(|it| (Confidence::Sure, it)));
            }
            if found.is_empty()
                && mention.may_be_imported()
                && bindings
                    .opaque
                    .contains(mention.receiver.unwrap_or(mention.name))
            {
                all.unresolved.push(mention.name.to_owned());
            }
            let mut found = prefer(found, is_sure);
            found.retain(|(_, it)| it.path != *path || !lines.contains(&it.symbol.name_line));
            let definitions = found.iter().map(|(_, it)| it.clone());
            match found[..] {
                [(Confidence::Sure, _)] => all.found.extend(definitions),
                _ if found.len() <= MAX_ALTERNATIVES => all.possible.extend(definitions),
                _ => all.unresolved.push(mention.name.to_owned()),
            }
        }
        all.found.sort_by_key(|it| it.symbol.kind.is_type());
        Ok(all)
    }

    /// Returns what the files at `paths` define under the mentioned name, or re-export under it.
    fn exported(
        &self,
        mention: &Mention,
        mut paths: BTreeSet<RelPath>,
        rules: &CodeRules,
    ) -> Vec<Meaning> {
        for _ in 0..=MAX_REEXPORTS {
            let files = self.parse_all(&paths);
            let found = meanings(&files, mention, None, rules);
            if !found.is_empty() {
                return found;
            }
            let bindings = files.iter().flat_map(|it| Bindings::of(self, it, rules));
            let sources = bindings.filter_map(|mut it| it.sources.remove(mention.name));
            paths = sources.flatten().collect();
        }
        Vec::new()
    }

    /// Returns the other files whose names `path` can use.
    fn visible_files(
        &self,
        path: &RelPath,
        bindings: &Bindings,
        rules: &CodeRules,
    ) -> BTreeSet<RelPath> {
        let mut files = bindings.files.clone();
        if rules.folder_scope {
            let siblings = Files::new(self).inside(&path.parent(), "").into_iter();
            files.extend(siblings.filter(|it| CodeRules::of(it) == Some(rules)));
        }
        files.remove(path);
        files
    }

    /// Parses each file, and leaves out any that cannot be parsed.
    fn parse_all(&self, paths: &BTreeSet<RelPath>) -> Vec<ParsedFile> {
        let parse = |path| self.parse(path, self.read(path)?);
        paths.iter().flat_map(parse).collect()
    }
}

/// Returns whether a call in another file that follows `rules` can reach this definition.
fn is_linkable(it: &Definition, rules: &CodeRules, linkage: &Linkage) -> bool {
    let before_name = it.text.get(it.symbol.bytes.start..it.symbol.name_offset);
    CodeRules::of(&it.path) == Some(rules)
        && matches!(it.symbol.kind, Kind::Function | Kind::Macro)
        && !(linkage.is_private)(&it.path, before_name.unwrap_or_default())
}

/// Returns the symbols of `files` that `mention` may mean. `self_type` is the type whose members
/// the mention can name through `self`, be that written or implied.
fn meanings<'a>(
    files: impl IntoIterator<Item = &'a ParsedFile>,
    mention: &Mention,
    self_type: Option<&str>,
    rules: &CodeRules,
) -> Vec<Meaning> {
    let mut found = Vec::new();
    for file in files {
        let is_named = |it: &&Symbol| it.name == mention.name;
        for symbol in file.outline.symbols().iter().filter(is_named) {
            let parent = file.outline.parent(symbol).map(|it| it.kind);
            let is_wanted = match symbol.kind {
                _ if parent.is_some_and(Kind::is_callable) => false,
                Kind::Function | Kind::Method => mention.is_called,
                Kind::Module => false,
                // Where a variant is named with its enum, the enum says more.
                Kind::Variant => rules.unscoped_variants,
                kind => kind.is_definition(),
            };
            // The members of a module, and unscoped variants, are named without their owner.
            let is_free = parent == Some(Kind::Module) || symbol.kind == Kind::Variant;
            let owner = file.outline.owner(symbol).filter(|_| !is_free);
            let confidence = match (mention.receiver, owner) {
                _ if !is_wanted => continue,
                (None, None) => Confidence::Sure,
                (_, Some(_)) if owner == self_type || owner == mention.receiver => Confidence::Sure,
                (Some(it), None) if !mention.is_on_self() && is_module(it, file) => {
                    Confidence::Sure
                }
                (Some(_), Some(_)) if symbol.kind.is_callable() && !mention.is_on_type() => {
                    Confidence::Guess
                }
                _ => continue,
            };
            found.push((confidence, file.definition(symbol)));
        }
    }
    found
}

/// Returns whether `qualifier` can name the file or its folder.
fn is_module(qualifier: &str, file: &ParsedFile) -> bool {
    let path = file.path.as_path();
    let folder = path.parent().and_then(|it| it.file_name());
    matches!(qualifier, "crate" | "super")
        || [path.file_stem(), folder].contains(&Some(qualifier.as_ref()))
}
