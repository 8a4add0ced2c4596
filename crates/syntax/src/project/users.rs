//! Finds the lines that most likely use one definition, at a cost that suits every read of it.

use std::collections::HashSet;

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Definition, Project, Result};
use super::references::Reference;
use crate::import::Role;
use crate::origin::Origin;
use crate::prefilter::word_offsets;
use crate::resolve::Sources;
use crate::symbol::Kind;

const MAX_PARSED_FILES: usize = 12;
/// A name in more files than this is taken to mean several things, without a look at them.
const MAX_CHECKED_FILES: usize = 100;

#[derive(Default)]
pub struct Users {
    /// Sources come before tests, and the definition's own file first. Imports are left out.
    pub found: Vec<Reference>,
    /// The number of other files that contain the name.
    pub unread_files: usize,
    /// The name may mean something else too.
    pub is_shared: bool,
}

impl Project<'_> {
    /// If the name is shared, only files that also name the definition's type or module are read.
    pub fn users(&self, definition: &Definition) -> Result<Users> {
        let Definition {
            path,
            outline,
            symbol,
            ..
        } = definition;
        let mut files = self.files_containing(&[&symbol.name])?;
        let rules = definition.rules();
        files.retain(|it| rules.is_some() && self.rules_of(it) == rules);
        let (total, owner) = (files.len(), outline.owner(symbol));
        let is_shared = total > MAX_CHECKED_FILES
            || self.definitions_among(&symbol.name, rules)?.found.len() > 1;
        let mut likely = HashSet::from([path.clone()]);
        if total > 1 && (is_shared || owner.is_some()) {
            let stem = path.as_path().file_stem().and_then(|it| it.to_str());
            let folder = path.parent();
            let folder = folder.as_path().file_name().and_then(|it| it.to_str());
            let is_folder_module = rules.is_some_and(|it| it.folder_scope)
                || matches!(stem, Some("mod" | "lib" | "index" | "__init__"));
            let qualifier = owner.or(if is_folder_module { folder } else { stem });
            let words = Vec::from_iter(qualifier.filter(|it| !it.is_empty() && !it.contains('\n')));
            likely.extend(self.files_containing(&words)?);
        }
        files.retain(|it| !is_shared || likely.contains(it));
        let rank = |it: &RelPath| {
            (
                it != path,
                Origin::of(it.as_path()),
                !likely.contains(it),
                it.clone(),
            )
        };
        files.sort_by_cached_key(rank);
        files.truncate(MAX_PARSED_FILES);
        let mut unparsed = Vec::new();
        let found = self.find_in_each(&files, &mut unparsed, |file| {
            let mut uses = self.uses_in(file, &symbol.name)?;
            let imports = self.imports(file);
            let imports = imports
                .iter()
                .filter(|it| it.role == Role::Import)
                .map(|it| it.line)
                .collect_vec();
            let is_own = |it: &Reference| {
                file == path && (symbol.start_line..=symbol.end_line).contains(&it.line)
            };
            let is_anothers = |it: &Reference| {
                is_shared
                    && owner.is_some_and(|owner| is_on_other_type(&it.text, &symbol.name, owner))
            };
            let needs_receiver = symbol.kind == Kind::Method
                && file != path
                && rules.is_some_and(|it| !it.implicit_self);
            uses.retain(|it| !needs_receiver || !is_only_variable(&it.text, &symbol.name));
            uses.retain(|it| {
                !is_own(it)
                    && !imports.contains(&it.line)
                    && !is_list_of_names(it)
                    && !is_anothers(it)
            });
            Ok(uses)
        })?;
        let unread_files = total - files.len() + unparsed.len();
        Ok(Users {
            found,
            unread_files,
            is_shared,
        })
    }
}

/// The later lines of an import or an export hold only names.
fn is_list_of_names(line: &Reference) -> bool {
    line.within.is_none()
        && line
            .text
            .chars()
            .all(|c| c.is_alphanumeric() || "_$, \t".contains(c))
}

/// Returns whether each `name` in the line follows the name of a type other than `owner`.
fn is_on_other_type(line: &str, name: &str, owner: &str) -> bool {
    let mut qualifiers = word_offsets(line, name).map(|at| {
        let before = line[..at].strip_suffix("::")?;
        before
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    });
    qualifiers.all(|it| {
        it.is_some_and(|it| {
            it.starts_with(char::is_uppercase) && it.len() > 1 && ![owner, "Self"].contains(&it)
        })
    })
}

/// Returns whether no `name` in the line has a receiver or is called.
fn is_only_variable(line: &str, name: &str) -> bool {
    word_offsets(line, name).all(|at| {
        let (before, after) = (&line[..at], &line[at + name.len()..]);
        !before.ends_with(['.', ':', '>']) && !after.starts_with(['(', '<'])
    })
}
