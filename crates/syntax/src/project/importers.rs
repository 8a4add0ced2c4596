//! Finds what may import the files of a reverse walk, although no resolved import says so.

use std::collections::BTreeSet;

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Project, Result, WORDS_PER_SEARCH};
use super::references::Reference;
use super::targets::{Target, Targets, has_file_name};
use crate::import::{Import, Role};
use crate::import_table::suspects::{LOADER_CALL, Suspect, Suspects, needs_no_keyword};
use crate::import_table::{FileId, Group, Loader, Table};
use crate::language::CodeRules;
use crate::languages::code_rules;
use crate::prefilter::word_offsets;
use crate::resolve::{Files, Resolved};

/// With more names than this, as for a large folder, reading every file is quicker than searching.
pub const MAX_SEARCHED_NAMES: usize = 256;

/// The lines and the files that could hide more importers.
pub struct Doubts<'a, 'f> {
    project: &'a Project<'a>,
    files: &'a Files<'f>,
    table: &'a Table,
    targets: &'a Targets<'a>,
}

/// The files that must be loaded before [`Doubts`] is asked.
#[derive(Default)]
pub struct Needed {
    groups: Vec<Group>,
    files: BTreeSet<RelPath>,
}

impl Needed {
    pub fn load(self, loader: &Loader, table: &mut Table) -> Result<()> {
        for group in self.groups {
            loader.complete(table, group)?;
        }
        loader.load(table, &Vec::from_iter(self.files))
    }
}

impl<'a, 'f> Doubts<'a, 'f> {
    pub fn new(
        project: &'a Project<'a>,
        files: &'a Files<'f>,
        table: &'a Table,
        targets: &'a Targets<'a>,
    ) -> Self {
        Self {
            project,
            files,
            table,
            targets,
        }
    }

    /// A search spares reading all the files of a group, but a deep walk does well to keep them.
    pub fn needed(&self, is_shallow: bool) -> Result<Needed> {
        let (targets, mut needed) = (self.targets, Needed::default());
        let names = self.searchable_names();
        let can_load = |it: &&CodeRules| targets.has_assets || targets.languages.contains(it);
        let mut searched = Vec::new();
        for group in code_rules().filter(can_load).map(Group::Code) {
            match names.is_none() || self.table.is_complete(group) {
                true => needed.groups.push(group),
                false => searched.push(group),
            }
        }
        let batches = names.iter().flat_map(|it| it.chunks(WORDS_PER_SEARCH));
        for batch in batches.filter(|_| !searched.is_empty()) {
            let names = batch.iter().map(|it| regex_syntax::escape(it)).join("|");
            let pattern = format!(r#"{LOADER_CALL}.*["'`/.](?:{names})["'`.]|mod (?:{names});"#);
            let found = self.project.search.files(&pattern)?.into_iter();
            (needed.files).extend(found.filter(|path| searched.iter().any(|it| it.contains(path))));
        }
        let Some(names) = names.filter(|_| is_shallow && !self.table.is_complete(Group::Foreign))
        else {
            needed.groups.push(Group::Foreign);
            return Ok(needed);
        };
        let found = self.project.files_containing(&names)?.into_iter();
        (needed.files).extend(found.filter(|it| Group::Foreign.contains(it)));
        // Where an importer need not hold the file's name, as through an alias, all are read.
        for rules in targets.languages.iter().filter(|it| self.has_aliases(it)) {
            let all = self.files.under(&RelPath::default());
            (needed.files).extend(all.filter(|it| rules.has_foreign_user(it)).cloned());
        }
        Ok(needed)
    }

    fn searchable_names(&self) -> Option<Vec<&str>> {
        let names = self.targets.names();
        (names.len() <= MAX_SEARCHED_NAMES).then(|| names.sorted().collect())
    }

    fn has_aliases(&self, rules: &CodeRules) -> bool {
        rules.imports_assets() && !self.targets.nameless_for(self.files, rules).is_empty()
    }

    /// Returns the files whose imports could not be read, and that could import one of the targets.
    pub fn unparsed(&self) -> BTreeSet<RelPath> {
        let could_import = |path: &RelPath, rules: &CodeRules| {
            let Some(resolver) = &rules.resolver else {
                return false;
            };
            let targets = self.targets.importable_by(rules);
            let words = targets.map(|it| (resolver.word_in_importers)(self.files, &it.path));
            let words = words.map(|it| it?.to_str()).take(MAX_SEARCHED_NAMES + 1);
            match words.collect::<Option<Vec<_>>>() {
                Some(words) if words.is_empty() => false,
                Some(words) if words.len() <= MAX_SEARCHED_NAMES => {
                    let has = |text: &str, word| word_offsets(text, word).next().is_some();
                    let text = self.project.read(path);
                    text.is_ok_and(|text| words.iter().any(|word| has(&text, word)))
                }
                _ => true,
            }
        };
        let nodes = self.table.in_order().map(|it| it.1);
        let failed = nodes.filter(|it| it.scan.as_ref().is_some_and(|it| it.failure.is_some()));
        let doubtful =
            failed.filter(|it| it.rules.is_some_and(|rules| could_import(&it.path, rules)));
        doubtful.map(|it| it.path.clone()).collect()
    }

    /// Returns, in path order, the first line of each file that may import one of the targets.
    pub fn possible_imports(&self) -> Result<Vec<Reference>> {
        let mut with_a_name = None;
        let mut found = Vec::new();
        for (id, node) in self.table.in_order() {
            let Some(scan) = &node.scan else { continue };
            let mut languages = self.targets.languages.iter().copied();
            let used = languages.find(|it| scan.uses.contains(it));
            let reread;
            let suspects = match &scan.suspects {
                Some(suspects) => suspects,
                None => {
                    if with_a_name.is_none()
                        && let Some(names) = self.searchable_names()
                    {
                        let files = self.project.files_containing(&names)?;
                        with_a_name = Some(BTreeSet::from_iter(files));
                    }
                    let is_read = with_a_name
                        .as_ref()
                        .is_none_or(|it| it.contains(&node.path))
                        || used.is_some_and(|it| self.has_aliases(it));
                    let text = is_read
                        .then(|| self.project.read(&node.path).ok())
                        .flatten();
                    let Some(text) = text else { continue };
                    reread = match node.rules {
                        Some(_) => Suspects::in_code(&text, &scan.imports()),
                        None => Suspects::in_foreign(&text, &scan.uses),
                    };
                    &reread
                }
            };
            if suspects.is_empty() {
                continue;
            }
            let first = suspects.iter().find(|line| match node.rules {
                Some(_) => self.loads(id, line),
                None => self.may_import(&node.path, used, line),
            });
            found.extend(first.map(|line| Reference {
                path: node.path.clone(),
                line: line.number,
                text: line.text.to_owned(),
                within: None,
            }));
        }
        self.project.check_cancelled()?;
        Ok(found)
    }

    /// Returns whether a line of parsed code loads a target otherwise than by an import: through a
    /// function such as `importlib.import_module`, or inside a macro.
    fn loads(&self, from: FileId, line: &Suspect) -> bool {
        let (node, call) = (self.table.node(from), line.from_keyword.unwrap_or_default());
        let is_named = loaded_names(call).any(|it| self.targets.has_name(it));
        let is_loaded = |file: &&Target| match file.rules {
            Some(_) => file.rules == node.rules && file.path != node.path,
            None => has_file_name(line.text, &file.path),
        };
        let loaded = || self.targets.named_in(line.text).filter(is_loaded);
        let start = line.offset + line.text.len() - line.text.trim_start().len();
        let non_code = || (self.project).analyse(&self.project.syntax.non_code, &node.path);
        is_named
            && loaded().next().is_some()
            && !loaded().any(|it| self.table.node(it.id).importers.contains(&from))
            && non_code().is_ok_and(|it| !it.contains(start))
    }

    /// Judges one line of a file without a grammar, which can use the code that follows `rules`.
    fn may_import(&self, from: &RelPath, rules: Option<&CodeRules>, line: &Suspect) -> bool {
        let (targets, text, has_keyword) = (self.targets, line.text, line.from_keyword.is_some());
        let mut named = targets.named_in(text).filter(|it| it.path != *from);
        let Some(rules) = rules else {
            return has_keyword
                && (targets.has_assets || targets.may_have_file_name(text))
                && named.any(|it| it.rules.is_none() || has_file_name(text, &it.path));
        };
        if !has_keyword && !needs_no_keyword(rules, text) {
            return false;
        }
        let is_named = named.next().is_some();
        let tries_paths = has_keyword && (is_named || self.has_aliases(rules));
        let resolver = rules.resolver.as_ref();
        let Some(resolver) = resolver.filter(|it| tries_paths && it.imports_assets) else {
            return is_named;
        };
        // A quoted path is tried under the language's own rules, which may show that it leads elsewhere.
        let mut leads_elsewhere = false;
        let quoted = text.split(['"', '\'']).skip(1).step_by(2);
        for path in quoted.filter(|it| !it.is_empty()) {
            let import = Import::new(Role::Import, &format!("\"{path}\""), 0);
            match (resolver.resolve)(self.files, from, &import) {
                Resolved::Files(found) if found.iter().any(|it| targets.contains(it)) => {
                    return true;
                }
                Resolved::Unresolved if targets.may_be_meant(self.files, from, rules, &import) => {
                    return true;
                }
                Resolved::Files(_) => leads_elsewhere = true,
                Resolved::External(_) | Resolved::Unresolved => {}
            }
        }
        is_named && !leads_elsewhere
    }
}

/// Yields the `a` of `mod a;`, and the parts of a loader's arguments that may be a file's name.
fn loaded_names(call: &str) -> impl Iterator<Item = &str> {
    const ENDS: [char; 4] = ['"', '\'', '`', '.'];
    let modules = call.split("mod ").skip(1);
    let modules = modules.filter_map(|it| Some(it.split_once(';')?.0));
    let arguments = call.split_once('(').map_or("", |it| it.1);
    let parts = arguments.split_inclusive(|c| c == '/' || ENDS.contains(&c));
    modules.chain(parts.skip(1).filter_map(|it| it.strip_suffix(ENDS)))
}
