//! Finds what a replaced symbol lost without its author's notice, such as a decorator or `export`.

use edit::{EditedFile, Outcome};
use protocol::methods::edit::EditItem;
use syntax::{Outline, Symbol};

use super::target::{Part, Target};
use crate::Request;
use crate::text::count;

/// What the new text of a symbol lacks.
pub struct Dropped {
    /// The symbol, as `path#name`.
    pub target: String,
    pub parts: Vec<String>,
}

impl Request<'_> {
    /// Looks at the items that replaced a whole symbol. Their old text was not quoted, so it is
    /// easy to forget that a symbol starts at its first decorator.
    pub fn dropped_by(&self, items: &[EditItem], outcome: &Outcome) -> Vec<Dropped> {
        let mut replaced = Vec::from_iter(items.iter().filter_map(|item| {
            let new = item.new.as_deref().filter(|it| !it.trim().is_empty())?;
            let is_whole = item.old.as_deref().is_none_or(str::is_empty) && item.insert.is_none();
            let path = item
                .path
                .as_deref()
                .filter(|it| is_whole && it.contains('#'))?;
            match self.target(path).ok()? {
                Target::Path {
                    location,
                    part: Some(Part::Symbol(name)),
                    ..
                } => Some((location.real, name, new)),
                _ => None,
            }
        }));
        let mut dropped = Vec::new();
        for file in &outcome.files {
            let items = Vec::from_iter(replaced.extract_if(.., |it| it.0 == file.location.real));
            if !items.is_empty() && !syntax::has_keys(file.location.path.as_path()) {
                let items = items.iter().map(|(_, name, new)| (name.as_str(), *new));
                dropped.extend(self.dropped_from(file, items).unwrap_or_default());
            }
        }
        dropped
    }

    fn dropped_from<'a>(
        &self,
        file: &EditedFile,
        items: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Option<Vec<Dropped>> {
        let (path, before, after) = (
            &file.location.path,
            file.before.as_ref()?,
            file.after.as_ref()?,
        );
        let (old_outline, new_outline) = (
            self.outline(path, before).ok()?,
            self.outline(path, after).ok()?,
        );
        let compare = |(name, new): (&str, &str)| {
            let old = *old_outline.select(name).first()?;
            let (mut parts, overloads) =
                (syntax::modifiers(before, old), overloads(&old_outline, old));
            if parts.is_empty() && overloads == 0 {
                return None;
            }
            // A symbol that has a new name is the first one in the new text.
            let renamed = || {
                let start = after.find(new.trim().lines().next()?.trim())?;
                new_outline
                    .symbols()
                    .iter()
                    .find(|it| it.name_offset >= start)
            };
            let name = old_outline.qualified_name(old);
            let same_name = new_outline.select(&name);
            let successors = if same_name.is_empty() {
                Vec::from_iter(renamed())
            } else {
                same_name
            };
            for kept in successors
                .iter()
                .flat_map(|it| syntax::modifiers(after, it))
            {
                parts.retain(|it| *it != kept);
            }
            if overloads > 0
                && successors
                    .iter()
                    .all(|it| self::overloads(&new_outline, it) == 0)
            {
                parts.retain(|it| !it.ends_with("overload"));
                parts.push(count(overloads, "overload signature"));
            }
            let target = format!("{}#{name}", self.show(path));
            (!parts.is_empty()).then_some(Dropped { target, parts })
        };
        Some(items.filter_map(compare).collect())
    }
}

fn overloads(outline: &Outline, function: &Symbol) -> usize {
    let symbols = outline.symbols();
    let first = symbols.partition_point(|it| it.bytes.start < function.bytes.start);
    let inside = symbols[first..]
        .iter()
        .take_while(|it| it.bytes.start < function.name_offset);
    inside.filter(|it| outline.is_overload(it)).count()
}
