//! Finds the definitions that some lines call or name.
//!
//! Names are looked up as a reader would: in the file itself, then in what it imports. C has no
//! imports that lead to definitions, so its calls are looked up in the whole project. Types play
//! no part, so a method of an unknown receiver is only ever a guess.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use vfs::RelPath;

use super::bindings::Bindings;
use super::mentions::{Mention, SELVES, mentions};
use super::{Definition, Project, ProjectError};
use crate::language::Family;
use crate::{Kind, Lines, Outline, Symbol};

/// How many names are looked up in the whole project.
const MAX_LOOKUPS: usize = 48;
/// A name in more files, such as `memset`, is slow to look up and known to any reader.
const MAX_USING_FILES: usize = 1000;
/// How many files may pass a name on, as a package's `__init__.py` does.
const MAX_REEXPORTS: usize = 3;
/// A name with more definitions than this is only counted.
const MAX_ALTERNATIVES: usize = 3;

#[derive(Default)]
pub struct Callees {
    /// Each is the only one that its name can mean. Types come last; otherwise by first mention.
    pub found: Vec<Definition>,
    /// Methods of an unknown receiver, and the alternatives of a name that has a few.
    pub possible: Vec<Definition>,
    /// Names with too many definitions to list, and those that were not looked up.
    pub unresolved: Vec<String>,
}

/// A file in which names are looked up.
struct Scope {
    path: RelPath,
    text: Arc<str>,
    outline: Arc<Outline>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Sure,
    Guess,
}

impl Project<'_> {
    /// What `lines` of `text`, the contents of `path`, use from outside those lines.
    pub fn callees(
        &self,
        path: &RelPath,
        text: &Arc<str>,
        lines: RangeInclusive<usize>,
    ) -> Result<Callees, ProjectError> {
        let own = Scope {
            path: path.clone(),
            text: text.clone(),
            outline: self.outline_of(path, text)?,
        };
        let mut all = Callees::default();
        let Some(family) = Family::of_code(path) else {
            return Ok(all);
        };
        let prose = self.analysis(&self.syntax.prose, path, text)?;
        let bindings = match family {
            Family::C => Bindings::default(),
            _ => Bindings::of(self, path, text, family)?,
        };
        let imported = self.imported_scopes(path, &bindings, family)?;
        let (numbered, mut lookups, mut seen) = (Lines::new(text), 0, HashSet::new());
        for mention in mentions(&numbered, text, lines.clone(), &prose) {
            let within = own.outline.enclosing(mention.line);
            let is_own_name = within.is_some_and(|it| it.name_offset == mention.offset);
            let owner = within.and_then(|it| own.outline.owner(it));
            let meaning = (
                mention.name,
                mention.receiver,
                mention.is_called,
                owner.filter(|_| mention.may_be_member(family)),
            );
            if is_own_name || !seen.insert(meaning) {
                continue;
            }
            let mut fits = own.fits(&mention, owner, family);
            let is_settled = |fits: &[(Fit, Definition)]| fits.iter().any(|it| it.0 == Fit::Sure);
            if !is_settled(&fits) && mention.may_be_imported() {
                let anywhere = imported
                    .iter()
                    .flat_map(|it| it.fits(&mention, None, family));
                match bindings.sources(mention.name) {
                    _ if mention.receiver.is_some() || family == Family::Go => {
                        fits.extend(anywhere)
                    }
                    Some(sources) => fits.extend(self.exported(&mention, sources, family)),
                    // It may come through a wildcard, or be built in.
                    None => fits.extend(anywhere.map(|(_, it)| (Fit::Guess, it))),
                }
            }
            if fits.is_empty() && family == Family::C && mention.is_plain_call() {
                lookups += 1;
                if lookups > MAX_LOOKUPS
                    || self.files_holding([mention.name].into_iter())?.len() > MAX_USING_FILES
                {
                    all.unresolved.push(mention.name.to_owned());
                    continue;
                }
                let found = self.definitions(mention.name)?.found.into_iter();
                let is_callable = |it: &Definition| {
                    Family::of_code(&it.path) == Some(family)
                        && matches!(it.symbol.kind, Kind::Function | Kind::Macro)
                        && !is_private_in_c(it)
                };
                fits.extend(found.filter(is_callable).map(|it| (Fit::Sure, it)));
            }
            if is_settled(&fits) {
                fits.retain(|it| it.0 == Fit::Sure);
            }
            fits.retain(|(_, it)| it.path != *path || !lines.contains(&it.symbol.name_line));
            all.add(mention.name, fits);
        }
        all.found.sort_by_key(|it| it.symbol.kind.is_type());
        Ok(all)
    }

    /// What `files` define under the name mentioned, or take from elsewhere and pass on.
    fn exported(
        &self,
        mention: &Mention,
        mut files: Vec<RelPath>,
        family: Family,
    ) -> Vec<(Fit, Definition)> {
        for _ in 0..=MAX_REEXPORTS {
            files.sort();
            files.dedup();
            let scopes: Vec<_> = files.into_iter().filter_map(|it| self.scope(it)).collect();
            let fits: Vec<_> = scopes
                .iter()
                .flat_map(|it| it.fits(mention, None, family))
                .collect();
            if !fits.is_empty() {
                return fits;
            }
            let sources = |it: &Scope| {
                Bindings::of(self, &it.path, &it.text, family)
                    .ok()?
                    .sources(mention.name)
            };
            files = scopes.iter().filter_map(sources).flatten().collect();
        }
        Vec::new()
    }

    /// The files whose names `path` can use. One that cannot be parsed is left out.
    fn imported_scopes(
        &self,
        path: &RelPath,
        bindings: &Bindings,
        family: Family,
    ) -> Result<Vec<Scope>, ProjectError> {
        let mut files: BTreeSet<_> = bindings.files().cloned().collect();
        if family == Family::Go {
            let folder = path.as_path().parent();
            let start = RelPath::from_path(folder.unwrap_or(path.as_path()));
            let under = self.view.files_under(&start).map(|(file, _)| file);
            let in_package = |file: &&RelPath| {
                file.as_path().parent() == folder && Family::of_code(file) == Some(family)
            };
            files.extend(under.filter(in_package).cloned());
        }
        files.remove(path);
        let scopes = files.into_iter().filter_map(|it| self.scope(it)).collect();
        self.check_cancelled().map(|()| scopes)
    }

    fn scope(&self, path: RelPath) -> Option<Scope> {
        let text: Arc<str> = self.text(&path).ok()?.into();
        let outline = self.outline_of(&path, &text).ok()?;
        Some(Scope {
            path,
            text,
            outline,
        })
    }
}

/// Whether it is `static`, in a file that is no header.
fn is_private_in_c(definition: &Definition) -> bool {
    let extension = definition.path.as_path().extension().unwrap_or_default();
    let before_name = definition
        .text
        .get(definition.symbol.bytes.start..definition.symbol.name_offset);
    extension.as_encoded_bytes().starts_with(b"c")
        && before_name.is_some_and(|it| it.split_whitespace().any(|word| word == "static"))
}

impl Callees {
    fn add(&mut self, name: &str, fits: Vec<(Fit, Definition)>) {
        let into = match &fits[..] {
            [(Fit::Sure, _)] => &mut self.found,
            several if several.len() <= MAX_ALTERNATIVES => &mut self.possible,
            _ => return self.unresolved.push(name.to_owned()),
        };
        into.extend(fits.into_iter().map(|(_, definition)| definition));
    }
}

impl Scope {
    /// The symbols here that `mention` may mean. `owner` is the type whose member holds it.
    fn fits(
        &self,
        mention: &Mention,
        owner: Option<&str>,
        family: Family,
    ) -> Vec<(Fit, Definition)> {
        let named = self
            .outline
            .symbols()
            .iter()
            .filter(|it| it.name == mention.name);
        let definition = |symbol: &Symbol| Definition {
            path: self.path.clone(),
            text: self.text.clone(),
            outline: self.outline.clone(),
            symbol: symbol.clone(),
        };
        named
            .filter_map(|it| Some((self.fit(it, mention, owner, family)?, definition(it))))
            .collect()
    }

    fn fit(
        &self,
        symbol: &Symbol,
        mention: &Mention,
        owner: Option<&str>,
        family: Family,
    ) -> Option<Fit> {
        let parent = self.outline.parent(symbol).map(|it| it.kind);
        let is_local = parent.is_some_and(Kind::is_callable);
        let is_wanted = match symbol.kind {
            Kind::Function | Kind::Method => mention.is_called,
            Kind::Module => false,
            // Elsewhere a variant's enum is named too, and says more.
            Kind::Variant => family == Family::C,
            kind => kind.is_definition(),
        };
        if is_local || !is_wanted {
            return None;
        }
        // Members of modules, and of C's enums, go by their own names.
        let is_free = parent == Some(Kind::Module) || symbol.kind == Kind::Variant;
        let its_owner = self.outline.owner(symbol).filter(|_| !is_free);
        let is_sure = match (mention.receiver, its_owner) {
            (None, None) => true,
            (None, _) => matches!(family, Family::Java | Family::C) && its_owner == owner,
            (Some(receiver), _) if SELVES.contains(&receiver) => {
                its_owner.is_some() && its_owner == owner
            }
            (Some(receiver), Some(its_owner)) => receiver == its_owner,
            (Some(receiver), None) => self.is_module(receiver),
        };
        let is_a_method =
            mention.receiver.is_some() && its_owner.is_some() && symbol.kind.is_callable();
        is_sure
            .then_some(Fit::Sure)
            .or((is_a_method && !mention.names_a_type()).then_some(Fit::Guess))
    }

    /// Whether `name` is this file's, or its folder's, as a qualifier.
    fn is_module(&self, name: &str) -> bool {
        let path = self.path.as_path();
        let folder = path.parent().and_then(|it| it.file_name());
        matches!(name, "crate" | "super")
            || [path.file_stem(), folder].contains(&Some(name.as_ref()))
    }
}
