//! Turns the items that a caller sent into the engine's.

use edit::{Error, Item, Part, Result, Side};
use protocol::methods::edit::{EditItem, InsertSide};

use super::target::{self, Target};
use crate::Request;

impl Request<'_> {
    pub(super) fn edit_items(&self, edits: &[EditItem]) -> Result<Vec<Item>> {
        edit::check_count(edits.len(), "edits")?;
        let numbered = |(index, edit)| {
            if self.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            self.edit_item(edit)
                .map_err(|error| error.in_item(index, edits.len()))
        };
        edits.iter().enumerate().map(numbered).collect()
    }

    fn edit_item(&self, edit: &EditItem) -> Result<Item> {
        let bad = |problem: &str| Err(Error::BadRequest(problem.into()));
        let Some(named) = edit.path.as_deref().filter(|path| !path.is_empty()) else {
            return bad("`path` is missing");
        };
        let names_key = |path: &str| {
            path.split_once('#')
                .is_some_and(|it| syntax::has_keys(it.0.as_ref()))
        };
        if let Some(folder) = [Some(named), edit.to.as_deref()]
            .into_iter()
            .flatten()
            .find(|path| path.ends_with('/') && !names_key(path))
        {
            return bad(&format!(
                "{folder} is a folder; name a file in it, and its folders are made as needed"
            ));
        }
        if edit.rename.as_deref().is_some_and(|it| !it.is_empty()) {
            let others = [edit.old.as_deref(), edit.new.as_deref(), edit.to.as_deref()];
            if edit.delete
                || edit.insert.is_some()
                || others.iter().flatten().any(|it| !it.is_empty())
            {
                return bad("`rename` takes only `path`; make the other change an edit of its own");
            }
            // `plan_refactoring` fills it in, once every item is known to be well formed.
            return Ok(Item::Rewrite(Default::default()));
        }
        let (path, part) = self.file_and_part(named)?;
        // Some models fill in every field of a schema.
        let to = edit
            .to
            .as_deref()
            .filter(|to| !to.is_empty())
            .map(str::to_owned);
        let has_text = [&edit.old, &edit.new]
            .iter()
            .any(|text| text.as_ref().is_some_and(|text| !text.is_empty()));
        if let Some(side) = edit.insert {
            let is_given = |text: &Option<String>| text.clone().filter(|it| !it.is_empty());
            let (None, Some(new), None, false) =
                (is_given(&edit.old), is_given(&edit.new), &to, edit.delete)
            else {
                return bad("`insert` takes only `path` and `new`, and `new` may not be empty");
            };
            let side = match side {
                InsertSide::Before => Side::Before,
                InsertSide::After => Side::After,
            };
            return Ok(Item::Insert {
                path,
                part,
                side,
                new,
            });
        }
        Ok(
            match (edit.old.clone(), edit.new.clone(), to, edit.delete) {
                (_, _, None, true) if !has_text && part == Part::Whole => Item::Delete { path },
                (_, _, None, true) if !has_text => Item::Remove { path, part },
                (_, _, Some(to), false) if !has_text && part == Part::Whole => {
                    Item::Move { path, to }
                }
                (Some(old), Some(new), None, false) if !old.is_empty() || part == Part::Whole => {
                    Item::Replace {
                        path,
                        part,
                        old,
                        new,
                        all: edit.all,
                    }
                }
                (_, Some(new), None, false) => self.write_item(path, part, new),
                (Some(_), None, None, false) => {
                    return bad("`old` needs `new`; an empty `new` removes the text");
                }
                _ => {
                    return bad(
                        "an edit is {path, old, new}, {path, new}, {path, insert, new}, {path, rename}, {path, to} or {path, delete: true}",
                    );
                }
            },
        )
    }

    /// A whole notebook may be given as its cells, in place of its JSON.
    fn write_item(&self, path: String, part: Part, new: String) -> Item {
        let is_whole_notebook = part == Part::Whole && syntax::is_notebook(path.as_ref());
        let Some(notebook) = is_whole_notebook
            .then(|| syntax::new_notebook(&new))
            .flatten()
        else {
            return Item::Write { path, part, new };
        };
        let text = self.resolve(&path).and_then(|it| self.text_of(&it));
        let existing = text.ok().and_then(|it| syntax::Notebook::parse(&it).ok());
        match existing.is_some_and(|it| !it.cells.is_empty()) {
            true => Item::Write {
                path,
                part: Part::Symbol("cell1-".into()),
                new,
            },
            false => Item::Write {
                path,
                part,
                new: notebook,
            },
        }
    }

    /// Returns the file that `text` names, and the part of it. A name that only looks like a
    /// target, such as `[id].tsx` or `a#b.txt`, is a file to create.
    fn file_and_part(&self, text: &str) -> Result<(String, Part)> {
        let bad = |problem: String| Err(Error::BadRequest(problem.into()));
        match self.target(text) {
            Ok(Target::Path {
                location,
                rev: None,
                part: None,
            }) if location.real.symlink_metadata().is_ok() => {
                return Ok((text.to_owned(), Part::Whole));
            }
            // A mistyped `src/a.rs:10-40` must be a missing file, not a new one.
            Ok(Target::Path {
                location,
                rev: None,
                part: Some(part),
            }) if location.real.is_file() || location.real.extension().is_some() => {
                let part = match part {
                    target::Part::Lines(lines) => Part::Lines(lines.first..=lines.last),
                    target::Part::Symbol(name) => Part::Symbol(name),
                };
                return Ok((self.show(&location.path), part));
            }
            Ok(Target::Path {
                location,
                rev: Some(_),
                ..
            }) if location.real.is_file() && location.real.extension().is_some() => {
                return bad(format!("{text} names a revision, which cannot be edited"));
            }
            Ok(Target::Log { .. } | Target::Changes | Target::Jobs) => {
                return bad(format!("{text} is not a file"));
            }
            Ok(Target::DefinitionsAt { .. }) => {
                return bad(format!("{text} names a revision, which cannot be edited"));
            }
            Ok(Target::Definitions(name)) => {
                return bad(format!("name the symbol's file too, as path#{name}"));
            }
            Err(error) if error.kind == crate::Kind::BadParams => {
                return bad(format!("{text}: {error}"));
            }
            _ => {}
        }
        for file in text.match_indices(['#', ':']).map(|(at, _)| &text[..at]) {
            match self.vfs.resolve(file) {
                Ok(location) if location.real.is_file() => {
                    return bad(format!(
                        "{text} is no part of {file}; write {file}:10-40 or {file}#symbol"
                    ));
                }
                Err(denied @ vfs::Error::Denied { .. }) => return Err(denied.into()),
                _ => {}
            }
        }
        Ok((text.to_owned(), Part::Whole))
    }
}
