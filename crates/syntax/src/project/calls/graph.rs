//! Finds the calls to some symbols, and the calls from one.

use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use vfs::RelPath;

use super::code_file::CodeFile;
use super::judge::{Judge, Site, Verdict, is_common};
use super::reader::{Gaps, Reader};
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::origin::Origin;
use crate::prefilter::word_offsets;
use crate::project::context::{Definition, Project, Result};
use crate::project::mentions::mentions;
use crate::resolve::folders_above;
use crate::symbol::{Kind, Symbol};

/// At most this many names are looked up in the whole project to follow calls forwards.
const MAX_LOOKUPS: usize = 400;
/// A name in more files than this, such as `memset`, is too slow to look up.
const MAX_USING_FILES: usize = 1000;
/// These words are followed by a bracket in many languages, but are not calls.
const KEYWORDS: &str = "and assert await case catch elif else fn for func function if in let \
    match not or pub return sizeof super switch typeof while with yield";

/// One line on which a symbol, or a file's top-level code, calls or names another symbol.
#[derive(Clone)]
pub struct Call {
    pub path: RelPath,
    pub line: usize,
    pub text: String,
    pub caller: Option<Definition>,
    pub callee: Definition,
    /// Imports and declarations leave the name no other meaning.
    pub is_certain: bool,
}

pub struct Graph<'a> {
    pub reader: Reader<'a>,
    max_files: usize,
    needs_certainty: bool,
}

impl<'a> Graph<'a> {
    pub fn new(project: &'a Project<'a>, max_files: usize, needs_certainty: bool) -> Self {
        Self {
            reader: Reader::new(project),
            max_files,
            needs_certainty,
        }
    }

    /// Returns the best call to each of `targets` from each symbol that has one.
    pub fn calls_to(&mut self, targets: &[Definition], gaps: &mut Gaps) -> Result<Vec<Call>> {
        let by_name = targets.iter().into_group_map_by(|it| it.called_as());
        let files = self.files_that_may_call(targets, gaps)?;
        let occurrences = files
            .iter()
            .map(|it| occurrences(it, &by_name))
            .collect_vec();
        if self.needs_certainty {
            let using = files.iter().zip(&occurrences).filter(|it| !it.1.is_empty());
            let importing = using
                .map(|it| &**it.0)
                .filter(|it| it.rules.linkage.is_none());
            self.reader.resolve_all(&importing.collect_vec())?;
        }
        let mut calls = Vec::new();
        for (file, occurrences) in files.iter().zip(occurrences) {
            self.reader.project.check_cancelled()?;
            let lines = Lines::new(&file.parsed.text);
            for (offset, word, targets) in occurrences {
                let site = Site {
                    file,
                    offset,
                    mention: file.source().mention(offset, word.len()),
                    holder: file.holder(offset),
                };
                // Outside any symbol, a name that is not called is being imported or exported.
                let after = &file.parsed.text[offset + word.len()..];
                if site.holder.is_some() || site.mention.is_called || after.starts_with('.') {
                    for target in targets {
                        calls.extend(self.call(&site, &lines, site.holder, target, gaps)?);
                    }
                }
            }
        }
        let mut calls = best(calls);
        let called: HashSet<_> = calls.iter().map(|it| it.callee.key()).collect();
        let uncalled = targets.iter().filter(|it| !called.contains(&it.key()));
        calls.extend(uncalled.filter_map(by_enclosing_function));
        Ok(calls)
    }

    /// Returns the best call from `caller` to each symbol. Those in `known` need no lookup.
    pub fn calls_from(
        &mut self,
        caller: &Definition,
        known: &HashMap<String, Vec<Definition>>,
        gaps: &mut Gaps,
    ) -> Result<Vec<Call>> {
        let is_allowed =
            self.reader.has_read(&caller.path) || self.reader.files_read() < self.max_files;
        let file = is_allowed
            .then(|| self.reader.file(&caller.path))
            .transpose()?;
        let Some(Some(file)) = file else {
            let list = if is_allowed {
                &mut gaps.unparsed
            } else {
                &mut gaps.unread
            };
            list.insert(caller.path.clone());
            return Ok(Vec::new());
        };
        let lines = Lines::new(&file.parsed.text);
        let range = caller.symbol.start_line..=caller.symbol.end_line;
        let defined_at = name_offsets(&file);
        let (mut calls, mut meanings) = (Vec::new(), HashMap::default());
        for (offset, mention) in mentions(&file.source(), &lines, &range, &file.non_code) {
            if !caller.symbol.bytes.contains(&offset) || defined_at.contains(&offset) {
                continue;
            }
            let (name, holder) = (file.unaliased(mention.name), file.holder(offset));
            let key = (name, mention.is_called);
            if let std::collections::hash_map::Entry::Vacant(slot) = meanings.entry(key) {
                let mut found = self.meanings(&file, name, mention.is_called, gaps)?;
                found.extend(known.get(name).into_iter().flatten().cloned());
                slot.insert(found.into_iter().unique_by(Definition::key).collect_vec());
            }
            let site = Site {
                file: &file,
                offset,
                mention,
                holder,
            };
            for target in &meanings[&key] {
                calls.extend(self.call(&site, &lines, Some(&caller.symbol), target, gaps)?);
            }
        }
        Ok(best(calls))
    }

    /// Returns the functions and values that a name in `file` might mean.
    fn meanings(
        &mut self,
        file: &CodeFile,
        name: &str,
        is_called: bool,
        gaps: &mut Gaps,
    ) -> Result<Vec<Definition>> {
        let own = file
            .parsed
            .outline
            .symbols()
            .iter()
            .filter(|it| it.name == name);
        let mut found = own.map(|it| file.parsed.definition(it)).collect_vec();
        let linkage = file.rules.linkage.as_ref();
        let is_keyword = KEYWORDS.split(' ').contains(&name)
            || linkage.is_some_and(|it| it.keywords.contains(&name));
        let is_imported = linkage.is_none()
            && (self.reader.scope(file)?.binding(file, name))
                .is_some_and(|it| !it.files.is_empty());
        if !is_keyword && (is_called || is_imported) {
            let project = self.reader.project;
            let may_look_up = self.reader.has_looked_up(name)
                || self.reader.names_looked_up() < MAX_LOOKUPS
                    && project.files_containing(&[name])?.len() <= MAX_USING_FILES;
            match may_look_up {
                true => found.extend(
                    self.reader
                        .definitions(name, file.rules)?
                        .into_iter()
                        .cloned(),
                ),
                false => drop(gaps.unfollowed.insert(name.to_owned())),
            }
        }
        let types = found.iter().filter(|it| it.symbol.kind.is_type());
        let members = types.flat_map(|it| {
            let inside = it.outline.symbols().iter().filter(|member| {
                member.kind.is_callable() && it.symbol.bytes.contains(&member.name_offset)
            });
            inside.map(|member| it.with_symbol(member))
        });
        let constructors = members.filter(|it| it.called_as() == name).collect_vec();
        found.retain(Definition::passes_calls_on);
        found.extend(constructors);
        Ok(found)
    }

    fn call(
        &mut self,
        site: &Site,
        lines: &Lines,
        caller: Option<&Symbol>,
        target: &Definition,
        gaps: &mut Gaps,
    ) -> Result<Option<Call>> {
        let path = site.file.path();
        if *path == target.path
            && caller.is_some_and(|it| it.name_offset == target.symbol.name_offset)
        {
            return Ok(None);
        }
        let mut judge = Judge {
            reader: &mut self.reader,
            needs_certainty: self.needs_certainty,
        };
        let verdict = judge.judge(site, target)?;
        if verdict == Verdict::Doubtful {
            gaps.unfollowed.insert(target.called_as().to_owned());
        }
        let line = lines.line_at(site.offset);
        Ok((verdict >= Verdict::ByName).then(|| Call {
            path: path.clone(),
            line,
            text: lines.get(line).to_owned(),
            caller: caller.map(|it| site.file.parsed.definition(it)),
            callee: target.clone(),
            is_certain: verdict == Verdict::Certain,
        }))
    }

    /// Reads the files that hold the targets' names. If they are too many, the closest are read.
    fn files_that_may_call(
        &mut self,
        targets: &[Definition],
        gaps: &mut Gaps,
    ) -> Result<Vec<Rc<CodeFile>>> {
        let project = self.reader.project;
        let mut words = Vec::new();
        for target in targets.iter().filter(|it| !is_private(it)) {
            // A common method is followed only in the files that name its type.
            match target.owner().filter(|_| is_common(target.called_as())) {
                Some(owner) => {
                    gaps.unfollowed.insert(target.called_as().to_owned());
                    words.push(owner);
                }
                None => words.push(target.called_as()),
            }
        }
        let languages = targets.iter().filter_map(Definition::rules);
        let languages = languages
            .unique_by(|it| std::ptr::from_ref(*it))
            .collect_vec();
        let words = words.into_iter().sorted().dedup().collect_vec();
        let own: HashSet<_> = targets.iter().map(|it| it.path.clone()).collect();
        let found = project.files_containing(&words)?.into_iter();
        let (mut paths, others): (Vec<_>, Vec<_>) = (found.chain(own.iter().cloned()).unique())
            .partition(|it| project.rules_of(it).is_some());
        let can_use = |path: &RelPath| languages.iter().any(|it| project.is_foreign_user(path, it));
        gaps.foreign.extend(others.into_iter().filter(can_use));
        if !words.is_empty() {
            gaps.denied = gaps.denied.max(project.denied_users(&languages));
        }
        paths.retain(|path| {
            project
                .rules_of(path)
                .is_some_and(|it| languages.contains(&it))
        });
        let near: HashSet<_> = own.iter().flat_map(folders_above).collect();
        paths.sort_by_cached_key(|path| {
            let origin = Origin::of(path.as_path());
            let shared = folders_above(path).filter(|it| near.contains(it)).count();
            let kind = (origin > Origin::Test, origin != Origin::Test);
            (!own.contains(path), kind, Reverse(shared), path.clone())
        });
        // Half of what is left is kept for the later steps.
        let mut allowed = self
            .max_files
            .saturating_sub(self.reader.files_read())
            .div_ceil(2);
        paths.retain(|path| {
            let is_read = self.reader.has_read(path) || allowed > 0;
            allowed -= usize::from(is_read && !self.reader.has_read(path));
            gaps.unread.extend((!is_read).then(|| path.clone()));
            is_read
        });
        self.reader.read_all(&paths)?;
        let mut files = Vec::new();
        for path in paths {
            match self.reader.file(&path)? {
                Some(file) => files.push(file),
                None => drop(gaps.unparsed.insert(path)),
            }
        }
        Ok(files)
    }
}

/// Returns whether only its own file can name it.
fn is_private(it: &Definition) -> bool {
    let linkage = CodeRules::of(&it.path).and_then(|it| it.linkage.as_ref());
    let header = it.text.get(it.symbol.bytes.start..it.symbol.name_offset);
    it.local_to().is_some()
        || linkage.is_some_and(|rules| (rules.is_private)(&it.path, header.unwrap_or_default()))
}

fn name_offsets(file: &CodeFile) -> HashSet<usize> {
    let symbols = file.parsed.outline.symbols().iter();
    symbols.map(|it| it.name_offset).collect()
}

type ByName<'a> = std::collections::HashMap<&'a str, Vec<&'a Definition>>;

/// Returns in order each use in `file` of one of the names, with the word that is written there.
fn occurrences<'a>(
    file: &'a CodeFile,
    by_name: &'a ByName<'a>,
) -> Vec<(usize, &'a str, &'a [&'a Definition])> {
    let aliases = file.aliases.iter();
    let aliases = aliases.filter_map(|it| Some((it.1.as_str(), by_name.get(it.0.as_str())?)));
    let mut found = Vec::new();
    for (word, targets) in by_name.iter().map(|it| (*it.0, it.1)).chain(aliases) {
        let offsets = word_offsets(&file.parsed.text, word).filter(|_| !word.is_empty());
        let text = &*file.parsed.text;
        let is_whole =
            |at| (file.rules.is_whole_name)(file.path(), &text[..at], &text[at + word.len()..]);
        let in_code = offsets.filter(|&at| !file.non_code.contains(at) && is_whole(at));
        found.extend(in_code.map(|at| (at, word, &targets[..])));
    }
    let defined_at = name_offsets(file);
    found.retain(|it| !defined_at.contains(&it.0));
    found.sort_by_key(|it| it.0);
    found
}

/// A nested function that nothing names is a callback, which its enclosing function hands on.
fn by_enclosing_function(nested: &Definition) -> Option<Call> {
    let mut outer = nested.outline.ancestors(&nested.symbol);
    let outer =
        outer.find(|it| it.kind.is_callable() || matches!(it.kind, Kind::Test | Kind::Variable))?;
    Some(Call {
        path: nested.path.clone(),
        line: nested.symbol.name_line,
        text: Lines::new(&nested.text)
            .get(nested.symbol.name_line)
            .to_owned(),
        caller: Some(nested.with_symbol(outer)),
        callee: nested.clone(),
        is_certain: false,
    })
}

/// Keeps one call between each pair of symbols, and puts the certain ones first.
fn best(mut calls: Vec<Call>) -> Vec<Call> {
    calls.sort_by_key(|it| !it.is_certain);
    let ends = |it: &Call| {
        let caller = it.caller.as_ref().map(|it| it.symbol.name_offset);
        (it.path.clone(), caller, it.callee.key())
    };
    calls.into_iter().unique_by(ends).collect()
}
