//! Decides whether one mention of a name means one definition.

use itertools::Itertools;
use vfs::RelPath;

use super::code_file::CodeFile;
use super::reader::Reader;
use super::receivers::declared_type;
use crate::language::CodeRules;
use crate::origin::Origin;
use crate::prefilter::word_offsets;
use crate::project::context::{Definition, Result};
use crate::project::mentions::Mention;
use crate::resolve::stem;
use crate::symbol::{Kind, Symbol};
use crate::testing::TestRole;

/// Standard libraries use these names so widely that a name alone says nothing.
const COMMON_NAMES: &str = "add all any append apply as_ref as_str at begin build call cancel \
    clear clone close cmp collect contains copy count create decode default delete drop empty \
    encode end entries eq equals error exists extend filter find first flush fmt format forEach \
    from get has hash id index init insert into is_empty isEmpty items iter join key keys kind \
    last len length list load lock log main map match max min name new next open parse path pop \
    print push put range read remove replace reset resolve run send set size sort split start \
    string take test text then to_string toString trim type update value values wait write";
/// A method of an unknown receiver is followed by name if it has at most this many definitions.
const MAX_DEFINITIONS: usize = 5;
/// A name of this length is unlikely to be a library's too.
const MIN_TELLING_LENGTH: usize = 12;
const MAX_REEXPORTS: usize = 3;

/// How well a mention is known to mean a definition, from least to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    No,
    /// It cannot be ruled out, but the name is too common to be worth following.
    Doubtful,
    ByName,
    Certain,
}

pub fn is_common(name: &str) -> bool {
    (COMMON_NAMES.split(' ')).any(|it| it.eq_ignore_ascii_case(name))
}

/// One mention, in its file.
pub struct Site<'a> {
    pub file: &'a CodeFile,
    pub offset: usize,
    pub mention: Mention<'a>,
    pub holder: Option<&'a Symbol>,
}

impl Site<'_> {
    fn before(&self) -> &str {
        &self.file.parsed.text[..self.offset]
    }

    fn is_call(&self) -> bool {
        let Mention {
            is_called,
            lacks_brackets,
            receiver,
            ..
        } = self.mention;
        is_called && !(lacks_brackets && receiver.is_none() && self.is_local())
            || self.before().ends_with('@')
    }

    /// Returns whether the enclosing function takes the name as a parameter, or has assigned to it.
    fn is_local(&self) -> bool {
        let (code, name) = (self.code_so_far(), self.mention.name);
        let is_function = self.holder.is_some_and(|it| it.kind.is_callable());
        let header = code
            .find(['{', '\n', '='])
            .filter(|_| is_function)
            .unwrap_or(0);
        word_offsets(code, name).any(|at| {
            let after = &code[at + name.len()..];
            at < header || after.starts_with(" = ") || after.starts_with('|')
        })
    }

    fn has_word(&self, word: &str) -> bool {
        has_word(&self.file.parsed.text, word)
    }

    /// Returns the text of the enclosing symbol up to the mention.
    fn code_so_far(&self) -> &str {
        let start = self.holder.map_or(self.offset, |it| it.bytes.start);
        self.before().get(start..).unwrap_or_default()
    }

    /// Returns whether a variable, a parameter or a field has the name in the enclosing symbol.
    fn is_variable(&self) -> bool {
        let (text, name) = (&*self.file.parsed.text, self.mention.name);
        let is_declared = |at: usize| {
            let after = text[at + name.len()..].trim_start_matches(' ');
            after.starts_with(['=', ':', '.'])
                && !after.starts_with("==")
                && !after.starts_with("::")
        };
        let (code, start) = (self.code_so_far(), self.offset - self.code_so_far().len());
        let body = code.find(['{', '\n']).unwrap_or(code.len());
        let has_parameters = self.holder.is_some_and(|it| it.kind.is_callable());
        is_declared(self.offset)
            || has_parameters && body == code.len()
            || word_offsets(code, name)
                .any(|at| has_parameters && at < body || is_declared(start + at))
    }

    /// Returns the type whose method holds the mention.
    fn self_type(&self) -> Option<&str> {
        let (outline, holder) = (&self.file.parsed.outline, self.holder?);
        let mut levels = [holder].into_iter().chain(outline.ancestors(holder));
        let method = levels.find(|it| it.kind == Kind::Method);
        outline.owner(method.unwrap_or(holder))?.rsplit('.').next()
    }
}

pub struct Judge<'a, 'p> {
    pub reader: &'a mut Reader<'p>,
    /// Without this, imports are not resolved merely to turn a likely step into a certain one.
    pub needs_certainty: bool,
}

impl Judge<'_, '_> {
    pub fn judge(&mut self, site: &Site, target: &Definition) -> Result<Verdict> {
        let (is_here, receiver) = (*site.file.path() == target.path, site.mention.receiver);
        if target.rules() != Some(site.file.rules) {
            return Ok(Verdict::No);
        }
        if target.test_role() == Some(TestRole::Fixture) {
            let is_in_header = site.holder.is_some_and(|it| {
                let header = site.before().get(it.name_offset..).unwrap_or_default();
                header.matches('\n').count() <= it.signature_end_line - it.name_line
            });
            let is_shared = stem(&target.path.to_string()) == "conftest"
                && site.file.path().is_within(&target.path.parent());
            return Ok(by_name_if(is_in_header && (is_here || is_shared)));
        }
        let is_value = target.symbol.kind.is_callable() && !site.is_call();
        let verdict = match (target.local_to(), target.owner()) {
            (Some(scope), _)
                if is_here && receiver.is_none() && scope.bytes.contains(&site.offset) =>
            {
                Verdict::Certain
            }
            (Some(_), _) => Verdict::No,
            (None, Some(owner)) if target.is_constructor() => {
                let after = &site.file.parsed.text[site.offset + site.mention.name.len()..];
                match site.is_call() || after.starts_with(".new") {
                    true => self.free(site, owner, target)?,
                    false => return Ok(Verdict::No),
                }
            }
            (None, Some(_)) if target.symbol.kind.is_type() && receiver.is_none() => {
                self.free(site, &target.symbol.name, target)?
            }
            (None, Some(owner)) => return self.member(site, owner, target),
            (None, None) => self.free(site, &target.symbol.name, target)?,
        };
        Ok(match verdict {
            // A function that is only named may be passed on and called, or may be a variable.
            _ if is_value && (site.is_variable() || verdict == Verdict::Doubtful) => Verdict::No,
            _ if is_value || is_overloaded(target) => verdict.min(Verdict::ByName),
            _ => verdict,
        })
    }

    /// Judges a mention of a function, a type or a constant that is known as `name`.
    fn free(&mut self, site: &Site, name: &str, target: &Definition) -> Result<Verdict> {
        let file = site.file;
        let Some(qualifier) = site.mention.receiver else {
            let may_be_builtin = target.symbol.kind.is_callable() && !site.is_call();
            return match self.origin(site, name, target)? {
                Some(verdict) => Ok(verdict),
                None if may_be_builtin => Ok(Verdict::No),
                None => self.by_name_alone(site, target, false),
            };
        };
        let (is_path, is_here) = (site.before().ends_with("::"), *file.path() == target.path);
        let mut modules = target.outline.ancestors(&target.symbol);
        let is_in_module = modules.any(|it| it.kind == Kind::Module && it.name == qualifier);
        let names_file = target
            .path
            .to_string()
            .split('/')
            .rev()
            .take(2)
            .any(|it| stem(it) == qualifier);
        if is_here && (is_in_module || is_path && matches!(qualifier, "self" | "super")) {
            return Ok(Verdict::Certain);
        } else if qualifier.is_empty() || site.mention.is_on_self() && !is_path {
            return Ok(by_name_if(is_here && target.symbol.kind == Kind::Method));
        } else if file.rules.linkage.is_some() {
            return Ok(by_name_if(is_in_module));
        } else if names_file && !self.needs_certainty {
            return Ok(Verdict::ByName);
        }
        let scope = self.reader.scope(file)?;
        let whole = scope.binding(file, &format!("{qualifier}::{name}"));
        let whole = whole.filter(|it| it.is_external || !it.files.is_empty());
        Ok(match whole.or_else(|| scope.binding(file, qualifier)) {
            Some(binding) if !binding.files.is_empty() => {
                match self.exports(&binding.files, name, &target.path, MAX_REEXPORTS)? {
                    Some(true) => Verdict::Certain,
                    Some(false) => Verdict::No,
                    None => by_name_if(is_path && !site.mention.is_on_type() || names_file),
                }
            }
            Some(binding) if binding.is_external => Verdict::No,
            Some(_) if !site.mention.is_on_type() || names_file => {
                self.by_name_alone(site, target, false)?
            }
            _ if names_file || is_in_module => Verdict::ByName,
            _ if is_path && !site.mention.is_on_type() => {
                self.by_name_alone(site, target, false)?
            }
            _ => Verdict::No,
        })
    }

    /// Works as [`Judge::origin`] does for a type, which may have been written with its module.
    fn type_origin(
        &mut self,
        site: &Site,
        name: &str,
        target: &Definition,
    ) -> Result<Option<Verdict>> {
        let last = word_offsets(site.before(), name)
            .filter(|&at| !site.file.non_code.contains(at))
            .last();
        let mention = last.map(|at| site.file.source().mention(at, name.len()));
        if let Some(module) = mention.and_then(|it| it.receiver)
            && site.file.rules.linkage.is_none()
            && let Some(binding) = self.reader.scope(site.file)?.binding(site.file, module)
        {
            let is_target = self.exports(&binding.files, name, &target.path, MAX_REEXPORTS)?;
            return Ok(is_target
                .or(binding.is_external.then_some(false))
                .map(certain_if));
        }
        self.origin(site, name, target)
    }

    /// Judges whether the bare `name` comes from the target's file. Returns `None` if nothing in
    /// the site's file says where it comes from.
    fn origin(&mut self, site: &Site, name: &str, target: &Definition) -> Result<Option<Verdict>> {
        let (file, outline) = (site.file, &site.file.parsed.outline);
        // The definition in the innermost scope hides the others.
        let is_visible = |it: &&Symbol| {
            let is_in_scope = |scope: &Symbol| {
                scope.bytes.contains(&site.offset)
                    && (file.rules.implicit_self || it.kind != Kind::Method)
            };
            it.name == name && it.kind.is_definition() && outline.parent(it).is_none_or(is_in_scope)
        };
        let own = outline
            .symbols()
            .iter()
            .filter(is_visible)
            .max_set_by_key(|it| it.parent);
        if *file.path() == target.path {
            let is_target = |it: &&Symbol| it.name_offset == target.symbol.name_offset;
            let is_hidden =
                name == target.symbol.name && !own.is_empty() && !own.iter().any(is_target);
            return Ok(Some(certain_if(!is_hidden || target.is_constructor())));
        } else if own.iter().any(|it| it.kind != Kind::Variable) && name == target.symbol.name {
            return Ok(Some(Verdict::No));
        } else if let Some(linkage) = &file.rules.linkage {
            let is_private = |it: &Definition| {
                let header = it.text.get(it.symbol.bytes.start..it.symbol.name_offset);
                let is_included = it.path.as_path().extension().is_some_and(|it| it != "c");
                (linkage.is_private)(&it.path, header.unwrap_or_default())
                    || it.symbol.kind == Kind::Macro && !is_included
            };
            if is_private(target) {
                return Ok(Some(Verdict::No));
            }
            let all = self.reader.definitions(name, file.rules)?.into_iter();
            let rivals = all
                .filter(|it| it.path != target.path && !is_private(it))
                .count();
            return Ok(Some(certain_if(rivals == 0).max(Verdict::ByName)));
        } else if file.rules.folder_scope && file.path().parent() == target.path.parent() {
            return Ok(Some(Verdict::Certain));
        }
        let is_telling = name.contains('_') || site.has_word(stem(&target.path.to_string()));
        if !self.needs_certainty
            && is_telling
            && self.reader.definitions(name, file.rules)?.len() == 1
        {
            return Ok(Some(Verdict::ByName));
        }
        let scope = self.reader.scope(file)?;
        let binding = scope.binding(file, name);
        let sources = binding.map_or(&scope.wildcards, |it| &it.files);
        Ok(
            match self.exports(sources, name, &target.path, MAX_REEXPORTS)? {
                Some(is_target) => Some(certain_if(is_target)),
                None if binding.is_some_and(|it| it.is_external) => Some(Verdict::No),
                None if binding.is_some()
                    || !file.rules.folder_scope && scope.files.contains(&target.path) =>
                {
                    Some(Verdict::ByName)
                }
                None if !own.is_empty() => Some(Verdict::No),
                None => file.rules.folder_scope.then_some(Verdict::No),
            },
        )
    }

    /// Returns whether the `name` that `files` define or re-export is the one in `target`, if they have one.
    fn exports(
        &mut self,
        files: &[RelPath],
        name: &str,
        target: &RelPath,
        hops: usize,
    ) -> Result<Option<bool>> {
        if files.contains(target) {
            return Ok(Some(true));
        }
        let mut found = None;
        for path in files.iter().unique() {
            // The files of a package re-export nothing.
            if CodeRules::of(path).is_some_and(|it| it.folder_scope) {
                return Ok(Some(false));
            }
            let Some(file) = self.reader.file(path)? else {
                continue;
            };
            let defines = |it: &Symbol| {
                it.name == name
                    && it.parent.is_none()
                    && (it.kind.is_callable() || it.kind.is_type())
            };
            if file.parsed.outline.symbols().iter().any(defines) {
                found = Some(false);
            } else if hops > 0 {
                let scope = self.reader.scope(&file)?;
                let next = scope
                    .binding(&file, name)
                    .map_or(&scope.wildcards, |it| &it.files);
                found = found.max(self.exports(next, name, target, hops - 1)?);
            }
            if found == Some(true) {
                break;
            }
        }
        Ok(found)
    }

    /// Judges a mention of a member of the type `owner`.
    fn member(&mut self, site: &Site, owner: &str, target: &Definition) -> Result<Verdict> {
        let (file, mention, symbol) = (site.file, &site.mention, &target.symbol);
        let is_path = site.before().ends_with("::");
        if symbol.kind.is_callable() && !site.is_call() && !is_path {
            // It may be a property or a callback, unless a field or a variable has its name.
            let is_field = |at| target.text[at + symbol.name.len()..].starts_with(": ");
            if mention.receiver.is_none() || word_offsets(&target.text, &symbol.name).any(is_field)
            {
                return Ok(Verdict::No);
            }
        }
        // A module of Lua is a table, which each importer names as it likes.
        let is_table =
            |it: &Symbol| it.kind == Kind::Variable && it.name == owner && it.parent.is_none();
        if let Some(module) = mention.receiver.filter(|_| symbol.scope.is_some())
            && target.outline.symbols().iter().any(is_table)
            && let Some(binding) = self.reader.scope(file)?.binding(file, module)
            && binding.files.contains(&target.path)
        {
            return Ok(Verdict::Certain);
        }
        let is_type =
            |it: &str| mention.is_on_type() && (it == owner || it.contains(char::is_lowercase));
        let (receiver_type, is_static) = match mention.receiver {
            None if symbol.kind == Kind::Variant && file.rules.unscoped_variants => {
                return self.free(site, &symbol.name, target);
            }
            None if !file.rules.implicit_self => return Ok(Verdict::No),
            None => (site.self_type(), false),
            Some(_) if mention.is_on_self() => (site.self_type(), false),
            Some(it) if is_type(file.unaliased(it)) => (Some(file.unaliased(it)), true),
            Some(it)
                if it == owner && target.parent().is_some_and(|it| it.kind == Kind::Variable) =>
            {
                (Some(it), true)
            }
            Some("") => (None, false),
            Some(variable) => {
                let code = site.code_so_far().trim_end_matches(['.', '-', '>', ':']);
                let code = code
                    .strip_suffix(variable)
                    .filter(|it| !it.ends_with(['.', '>']));
                (code.and_then(|it| declared_type(it, variable)), false)
            }
        };
        if receiver_type == Some(owner) {
            let verdict = match self.type_origin(site, owner, target)? {
                Some(Verdict::Certain) => Verdict::Certain,
                // A type's methods may lie in other files than the type.
                verdict => {
                    let all = self
                        .reader
                        .definitions(&symbol.name, file.rules)?
                        .into_iter();
                    let is_alone = all.filter(|it| it.owner() == Some(owner)).count() <= 1;
                    let types = self.reader.definitions(owner, file.rules)?;
                    let is_beside = types.iter().any(|it| it.path == target.path);
                    match verdict {
                        Some(Verdict::No) if is_beside => Verdict::No,
                        _ if is_alone && !is_beside && types.len() == 1 => Verdict::Certain,
                        _ => Verdict::ByName,
                    }
                }
            };
            return Ok(match is_overloaded(target) {
                true => verdict.min(Verdict::ByName),
                false => verdict,
            });
        }
        if let Some(other) = receiver_type {
            let header = |it: &Symbol| target.text.get(it.bytes.start..)?.split(['{', '\n']).next();
            if target
                .parent()
                .and_then(header)
                .is_some_and(|it| has_word(it, other))
            {
                return Ok(Verdict::ByName);
            }
            let all = self.reader.definitions(&symbol.name, file.rules)?;
            let is_own = |it: &&Definition| {
                it.owner() == Some(other) && it.parent().is_none_or(|it| it.kind != Kind::Interface)
            };
            // A type that the project does not define inherits nothing from it.
            if all.iter().any(is_own)
                || is_static && self.reader.definitions(other, file.rules)?.is_empty()
            {
                return Ok(Verdict::No);
            }
        }
        let name = symbol.name.as_str();
        let variable = mention
            .receiver
            .unwrap_or_default()
            .replace('_', "")
            .to_lowercase();
        let is_named_alike = variable.len() > 2 && owner.to_lowercase().ends_with(&variable);
        let knows_type = match is_common(name) && !mention.is_on_self() {
            true => has_word(site.code_so_far(), owner) || is_named_alike && site.has_word(owner),
            false => site.has_word(owner),
        };
        if knows_type && !self.means_another_type(site, owner, target)? {
            return Ok(Verdict::ByName);
        }
        let is_plain_call = mention.receiver.is_none() && receiver_type.is_none();
        match is_static || is_plain_call || !symbol.kind.is_callable() || !site.is_call() {
            true => Ok(Verdict::No),
            false => self.by_name_alone(site, target, is_named_alike),
        }
    }

    /// Returns whether the site's file has its own type of the name of the target's.
    fn means_another_type(
        &mut self,
        site: &Site,
        owner: &str,
        target: &Definition,
    ) -> Result<bool> {
        let types = self.reader.definitions(owner, site.file.rules)?;
        let may_differ = types.len() > 1 && types.iter().any(|it| it.path == target.path);
        Ok(may_differ && self.type_origin(site, owner, target)? == Some(Verdict::No))
    }

    /// Judges a mention that nothing ties to the target. With `is_hinted`, the receiver's name does.
    fn by_name_alone(
        &mut self,
        site: &Site,
        target: &Definition,
        is_hinted: bool,
    ) -> Result<Verdict> {
        let is_test = |path: &RelPath| Origin::of(path.as_path()) == Origin::Test;
        let (name, file) = (target.called_as(), site.file);
        if is_test(&target.path) && !is_test(file.path()) {
            return Ok(Verdict::No);
        } else if is_common(name) && !is_hinted {
            return Ok(Verdict::Doubtful);
        }
        let count = self.reader.definitions(name, file.rules)?.len();
        // A test may be handed its objects, and some languages need no imports.
        let needs_no_import = is_test(file.path()) && (count == 1 || is_hinted)
            || file.rules.linkage.is_some()
            || count == 1 && name.len() >= MIN_TELLING_LENGTH;
        let is_likely = (count <= MAX_DEFINITIONS || is_hinted)
            && (needs_no_import || self.reader.are_linked(file.path(), &target.path)?);
        Ok(by_name_if(is_likely).max(Verdict::Doubtful))
    }
}

/// Returns whether its file has another definition that only types or settings tell from it.
fn is_overloaded(it: &Definition) -> bool {
    let own = &it.symbol;
    it.outline.symbols().iter().any(|other| {
        other.name == own.name
            && other.kind == own.kind
            && other.name_offset != own.name_offset
            && it.outline.owner(other) == it.outline.owner(own)
    })
}

fn has_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).next().is_some()
}

fn certain_if(holds: bool) -> Verdict {
    if holds { Verdict::Certain } else { Verdict::No }
}

fn by_name_if(holds: bool) -> Verdict {
    if holds { Verdict::ByName } else { Verdict::No }
}
