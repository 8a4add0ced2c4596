//! Finds what a replaced symbol lost without its author's notice, such as a decorator or `export`.

use edit::{EditedFile, Outcome};
use protocol::methods::edit::EditItem;
use syntax::{Kind, Outline, Symbol};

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
            let new = item.new.as_deref().or(item.delete.then_some(""))?;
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
            let mut items =
                Vec::from_iter(replaced.extract_if(.., |it| it.0 == file.location.real));
            // Only YAML has tags, and values that can be taken for keys.
            let path = file.location.path.as_path();
            let is_yaml = path
                .extension()
                .is_some_and(|it| it == "yaml" || it == "yml");
            items.retain(|it| !syntax::has_keys(path) || is_yaml && !it.2.trim().is_empty());
            if !items.is_empty() {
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
            let dropped = |name: &str, parts: Vec<String>| {
                let target = format!("{}#{name}", self.show(path));
                (!parts.is_empty()).then_some(Dropped { target, parts })
            };
            match old.kind {
                Kind::Key if new_outline.find(name).is_empty() => {
                    return dropped(
                        name,
                        vec!["its key, since `new` starts with another".into()],
                    );
                }
                Kind::Key => {
                    let value = before[old.bytes.clone()]
                        .lines()
                        .next()?
                        .split_once(": ")?
                        .1;
                    let tag = value
                        .split_whitespace()
                        .next()
                        .filter(|it| it.starts_with('!'))?;
                    return dropped(
                        name,
                        Vec::from_iter((!new.contains('!')).then(|| tag.into())),
                    );
                }
                Kind::Rule => return dropped(name, lost_selectors(old, name, new)),
                kind if kind.is_data() || new.trim().is_empty() => return None,
                _ => {}
            }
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
            dropped(&name, parts)
        };
        Some(items.filter_map(compare).collect())
    }
}

/// Lists the selectors of a CSS rule that neither the target nor the new text has.
fn lost_selectors(rule: &Symbol, target: &str, new: &str) -> Vec<String> {
    let named = Vec::from_iter(
        target
            .split(',')
            .chain(new.split([',', '{', '}']))
            .map(str::trim),
    );
    let is_named = |it: &&str| named.contains(it) || it.get(1..) == Some(target);
    let selectors = rule.name.split(", ").filter(|_| rule.name.contains(", "));
    selectors
        .filter(|it| !is_named(it))
        .map(str::to_owned)
        .collect()
}

fn overloads(outline: &Outline, function: &Symbol) -> usize {
    let symbols = outline.symbols();
    let first = symbols.partition_point(|it| it.bytes.start < function.bytes.start);
    let inside = symbols[first..]
        .iter()
        .take_while(|it| it.bytes.start < function.name_offset);
    inside.filter(|it| outline.is_overload(it)).count()
}
