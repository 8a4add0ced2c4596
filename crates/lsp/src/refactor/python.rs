//! Completes a rename in Python.
//!
//! pyright leaves out the members that override the renamed one or that it overrides, the same
//! parameter of such methods and of overloads, and every file that the project's `include` setting
//! does not name. It still knows what each name there means.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use syntax::{Kind, Lines, Outline, Spelling, Symbol};
use vfs::{Location, RelPath};

use super::changes::{self, Failure, FileChanges, Refactoring, Refusal};
use super::collision;
use super::request::Rename;
use crate::error::Reason;
use crate::meanings;
use crate::session::Session;

/// A file, and an offset in its text.
type Place = (PathBuf, usize);

struct Mention {
    file: Location,
    text: Arc<str>,
    offset: usize,
    definitions: Vec<Place>,
    /// If the mention defines a member, this holds its class and then the classes above that.
    classes: Vec<Place>,
    /// If the mention defines a parameter instead, this is its function's name. A function that cannot
    /// be overridden then stands in `classes` itself, which ties its overloads together.
    function: Option<String>,
}

impl Mention {
    fn place(&self) -> Place {
        (self.file.real.clone(), self.offset)
    }

    fn is_related(&self, other: &Self) -> bool {
        let descends =
            |a: &Self, b: &Self| b.classes.first().is_some_and(|it| a.classes.contains(it));
        self.function == other.function && (descends(self, other) || descends(other, self))
    }
}

pub(super) fn complete(
    session: &mut Session,
    rename: &Rename,
    result: &mut Refactoring,
) -> Result<(), Failure> {
    let mut left = mentions(session, rename, rename.old, rename.mentions, false)?;
    let starts = |it: &FileChanges| {
        Vec::from_iter(
            it.changes
                .iter()
                .map(|(range, _)| (it.file.real.clone(), range.start)),
        )
    };
    let mut renamed = HashSet::<Place>::from_iter(result.files.iter().flat_map(starts));
    let mut members = Vec::new();
    loop {
        let is_meant = |it: &mut Mention| {
            renamed.contains(&it.place())
                || !it.definitions.is_empty()
                    && it.definitions.iter().all(|it| renamed.contains(it))
                || members.iter().any(|member| it.is_related(member))
        };
        let found = Vec::from_iter(left.extract_if(.., is_meant));
        if found.is_empty() {
            break;
        }
        for it in found {
            // The body may assign to a parameter, and its uses then have other definitions too.
            if renamed.insert(it.place()) && it.function.is_some() {
                let uses = changes::rename_at(session, &it.file, it.offset, rename.new)?.files;
                collision::check(session, rename, (&it.file, it.offset), &uses)?;
                renamed.extend(uses.iter().flat_map(starts));
                result.merge(uses)?;
            }
            let change = (
                it.offset..it.offset + rename.old.len(),
                rename.new.to_owned(),
            );
            result.merge(vec![FileChanges {
                file: it.file.clone(),
                text: it.text.clone(),
                changes: vec![change],
            }])?;
            members.extend((!it.classes.is_empty()).then_some(it));
        }
    }
    if members.is_empty() {
        return Ok(());
    }
    let rivals = mentions(session, rename, rename.new, rename.rivals, true)?;
    match rivals
        .iter()
        .find(|it| members.iter().any(|member| it.is_related(member)))
    {
        Some(it) => {
            let line = Lines::new(&it.text).line_at(it.offset);
            Err(Failure::Refused(Refusal::Collision(
                it.file.path.clone(),
                line,
            )))
        }
        None => Ok(()),
    }
}

/// A module may define a fallback for a name that it tries to import, and pyright takes the two for
/// one symbol. The other module keeps its name, so the import gets an alias.
pub(super) fn alias_imports(rename: &Rename, result: &mut Refactoring) {
    for FileChanges {
        file,
        text,
        changes,
    } in &mut result.files
    {
        let outline = (rename.outline)(file, text);
        let is_renamed = |it: &Symbol| {
            it.parent.is_none()
                && it.kind != Kind::Variable
                && changes
                    .iter()
                    .any(|(range, _)| range.start == it.name_offset)
        };
        if !outline.symbols().iter().any(is_renamed) {
            continue;
        }
        let lines = Lines::new(text);
        for (range, new) in changes {
            let before = &text[lines.start_of(lines.line_at(range.start))..range.start];
            let is_import = before.trim_start().starts_with("from ") && before.contains(" import ");
            if is_import && !before.ends_with(" as ") && !text[range.end..].starts_with(" as ") {
                *new = format!("{} as {new}", rename.old);
            }
        }
    }
}

/// Asks what each occurrence of `name` means. With `only_members`, it asks only about those that may
/// define one.
fn mentions(
    session: &mut Session,
    rename: &Rename,
    name: &str,
    paths: &[RelPath],
    only_members: bool,
) -> Result<Vec<Mention>, Reason> {
    let (spec, vfs, mut all) = (session.spec, session.vfs, Vec::new());
    let served = paths
        .iter()
        .map(RelPath::as_path)
        .filter(|it| spec.serves(it));
    for file in served.flat_map(|it| vfs.resolve_path(it)) {
        let Ok(text) = session.open(&file) else {
            continue;
        };
        let outline = (rename.outline)(&file, &text);
        for offset in Spelling::of(&file.real).offsets(&text, name) {
            let holds = |it: &&Symbol| it.bytes.contains(&offset) && it.name_offset != offset;
            let mut holders = outline.symbols().iter().rev().filter(holds);
            let after = text[offset + name.len()..].trim_start_matches(' ');
            let is_assigned = after.starts_with([':', '=']) && !after.starts_with("==");
            let function = function_with_parameter(&outline, &text, offset);
            let class = match text[..offset].ends_with("self.") {
                // A constructor need not take what its base's does.
                _ if let Some(function) = function => (outline.parent(function))
                    .filter(|it| {
                        it.kind == Kind::Class && !matches!(&*function.name, "__init__" | "__new__")
                    })
                    .or(Some(function)),
                true => holders
                    .find(|it| it.kind == Kind::Class)
                    .filter(|_| is_assigned),
                false => {
                    let is_named = outline.symbols().iter().any(|it| it.name_offset == offset);
                    let starts_line = text[..offset].trim_end_matches([' ', '\t']).ends_with('\n');
                    let is_defined = is_named || is_assigned && starts_line;
                    holders
                        .find(|it| it.name != name)
                        .filter(|it| it.kind == Kind::Class && is_defined)
                }
            };
            if only_members && class.is_none() {
                continue;
            }
            let definitions = definitions(session, &file, &text, offset)?;
            let classes = match class.filter(|_| !definitions.is_empty()) {
                Some(class) => ancestry(session, rename, (file.real.clone(), class.name_offset))?,
                None => Vec::new(),
            };
            all.push(Mention {
                file: file.clone(),
                text: text.clone(),
                offset,
                definitions,
                classes,
                function: function.map(|it| it.name.clone()),
            });
        }
    }
    Ok(all)
}

/// Returns the function whose parameter starts at `offset`. For an overload, that is its
/// implementation.
fn function_with_parameter<'a>(
    outline: &'a Outline,
    text: &str,
    offset: usize,
) -> Option<&'a Symbol> {
    let holder = outline.innermost_at(offset)?;
    let header = text.get(holder.name_offset..offset)?;
    let count = |brackets: [char; 3]| header.matches(brackets).count();
    let is_listed = header.matches('\n').count() <= holder.signature_end_line - holder.name_line
        && count(['(', '[', '{']) == count([')', ']', '}']) + 1
        && !header.trim_end().ends_with(['=', ':', '.', '|']);
    let function = outline
        .parent(holder)
        .filter(|_| outline.is_overload(holder));
    function
        .or(Some(holder))
        .filter(|it| is_listed && it.kind.is_callable())
}

/// A definition outside the project has no offset that a rename could change.
fn definitions(
    session: &mut Session,
    file: &Location,
    text: &str,
    offset: usize,
) -> Result<Vec<Place>, Reason> {
    let position = session.line_index(text).position(offset);
    let places = meanings::definitions(session, file, position)?;
    let convert = |(path, position): meanings::Place| {
        let file = session
            .vfs
            .resolve_path(&path)
            .ok()
            .filter(|it| !it.path.is_outside_root());
        let offset = file.and_then(|it| {
            let known = session
                .documents
                .open
                .get(&it.real)
                .map(|it| it.text.clone());
            let text = known.or_else(|| session.open(&it).ok())?;
            Some((it.real, session.line_index(&text).offset(position)))
        });
        offset.unwrap_or((path, usize::MAX))
    };
    Ok(places.into_iter().map(convert).collect())
}

/// Returns a class, and all those of the project that it inherits from.
fn ancestry(session: &mut Session, rename: &Rename, class: Place) -> Result<Vec<Place>, Reason> {
    let (mut classes, mut next) = (vec![class], 0);
    while let Some((real, offset)) = classes.get(next).cloned() {
        next += 1;
        let Ok(file) = session.vfs.resolve_path(&real) else {
            continue;
        };
        let text = session.open(&file)?;
        let outline = (rename.outline)(&file, &text);
        if !(outline.symbols().iter()).any(|it| it.kind == Kind::Class && it.name_offset == offset)
        {
            continue;
        }
        for base in bases(&text[offset..]) {
            let mut found = definitions(session, &file, &text, offset + base)?;
            found.retain(|it| it.1 != usize::MAX && !classes.contains(it));
            classes.extend(found);
        }
    }
    Ok(classes)
}

/// Returns the offset of each base's last name in `Name(a.Base[T], Other, metaclass=Meta):`.
fn bases(header: &str) -> Vec<usize> {
    let (mut found, mut open, mut last, mut is_keyword) = (Vec::new(), Vec::new(), None, false);
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    for (at, c) in header.char_indices() {
        let is_in_list = open == ['('];
        match c {
            ':' if open.is_empty() => break,
            '=' if is_in_list => is_keyword = true,
            ',' | ')' if is_in_list => {
                found.extend(last.take().filter(|_| !is_keyword));
                is_keyword = false;
            }
            _ if is_in_list && is_letter(c) && !header[..at].ends_with(is_letter) => {
                last = Some(at)
            }
            _ => {}
        }
        match c {
            '(' | '[' => open.push(c),
            ')' | ']' => drop(open.pop()),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn type_arguments_and_keywords_are_no_bases() {
        let header = "A[T: int](a.Base[T, U],\n Other, metaclass=Meta): x = f(y)";
        let names = super::bases(header)
            .into_iter()
            .map(|at| &header[at..at + 4]);
        assert_eq!(Vec::from_iter(names), ["Base", "Othe"]);
    }
}
