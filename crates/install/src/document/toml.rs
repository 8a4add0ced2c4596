//! TOML, in whichever of its three spellings of a table the user chose.

use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table};

use super::keyed::{Document, SyntaxError};
use crate::file::line_at;

/// New tables get a `[header]` down to this depth, and dotted keys below it.
const HEADER_DEPTH: usize = 2;
/// A list that we extend goes on a new line after this many items.
const ITEMS_A_LINE: usize = 6;

struct Toml(DocumentMut);

pub(super) fn parse(text: &str) -> Result<Box<dyn Document>, SyntaxError> {
    match text.parse() {
        Ok(document) => Ok(Box::new(Toml(document))),
        Err::<_, toml_edit::TomlError>(error) => {
            let offset = error.span().map_or(0, |span| span.start);
            Err((
                line_at(text.as_bytes(), offset),
                error.message().trim().replace('\n', "; "),
            ))
        }
    }
}

fn raw(text: Option<&RawString>) -> String {
    text.and_then(RawString::as_str)
        .unwrap_or_default()
        .to_owned()
}

impl Toml {
    fn item(&mut self, key: &[String]) -> Option<&mut Item> {
        key.iter().try_fold(self.0.as_item_mut(), |item, name| {
            item.as_table_like_mut()?.get_mut(name)
        })
    }

    /// Calls `visit` on every table, in no particular order.
    fn each_table(&mut self, visit: impl FnMut(&mut Table)) {
        struct Each<F>(F);
        impl<F: FnMut(&mut Table)> VisitMut for Each<F> {
            fn visit_table_mut(&mut self, table: &mut Table) {
                self.0(table);
                visit_table_mut(self, table);
            }
        }
        Each(visit).visit_document_mut(&mut self.0);
    }

    fn header_positions(&mut self) -> Vec<isize> {
        let mut positions = Vec::new();
        self.each_table(|table| {
            positions.extend(table.position().filter(|_| !table.is_implicit()))
        });
        positions
    }

    /// Adds a table at the very end, below the comments that end the file now.
    fn new_header(&mut self) -> Table {
        let mut table = Table::new();
        table.set_position(Some(
            self.header_positions().into_iter().max().unwrap_or(0) + 1,
        ));
        let mut above = raw(Some(self.0.trailing()));
        if !above.is_empty() && !above.ends_with('\n') {
            above.push('\n');
        }
        if !self.text().is_empty() {
            above.push('\n');
        }
        table.decor_mut().set_prefix(above);
        self.0.set_trailing("");
        table
    }

    /// The comments above a header are the user's, and outlive it.
    fn keep_text_above(&mut self, removed: &Table) {
        let above = raw(removed.decor().prefix());
        let above = above.replace("\r\n", "\n");
        let above = above
            .strip_suffix('\n')
            .filter(|rest| rest.is_empty() || rest.ends_with('\n'))
            .unwrap_or(&above);
        let next = self
            .header_positions()
            .into_iter()
            .filter(|position| Some(*position) > removed.position())
            .min();
        if next.is_none() {
            self.0
                .set_trailing(format!("{above}{}", raw(Some(self.0.trailing()))));
        }
        self.each_table(|table| {
            if next.is_some() && table.position() == next {
                let joined = format!("{above}{}", raw(table.decor().prefix()));
                table.decor_mut().set_prefix(joined);
            }
        });
    }

    /// Changes the text above the first header, or all of it if there is none.
    fn change_top(&mut self, change: impl Fn(&str) -> String) {
        let first = self.header_positions().into_iter().min();
        if first.is_none() {
            self.0.set_trailing(change(&raw(Some(self.0.trailing()))));
        }
        self.each_table(|table| {
            if first.is_some() && table.position() == first && !table.is_implicit() {
                let above = change(&raw(table.decor().prefix()));
                table.decor_mut().set_prefix(above);
            }
        });
    }

    /// Removes and returns a first line such as `#:schema URL`, which only works where it is.
    fn take_opening(&mut self) -> String {
        let text = self.text();
        let first = text
            .split_inclusive('\n')
            .next()
            .filter(|it| it.starts_with("#:") && it.ends_with('\n'));
        let opening = first.unwrap_or_default();
        self.change_top(|top| {
            if opening.is_empty() {
                top
            } else {
                top.split_once('\n').map_or(top, |it| it.1)
            }
            .to_owned()
        });
        opening.to_owned()
    }

    fn create_table(&mut self, key: &[String], holds_values: bool) {
        let Some((name, parent)) = key.split_last() else {
            return;
        };
        let item = if self
            .item(parent)
            .is_some_and(|parent| parent.is_inline_table())
        {
            toml_edit::value(InlineTable::new())
        } else if holds_values && key.len() <= HEADER_DEPTH {
            Item::Table(self.new_header())
        } else {
            let mut table = Table::new();
            table.set_implicit(true);
            table.set_dotted(key.len() > HEADER_DEPTH);
            Item::Table(table)
        };
        self.insert(parent, name, item);
    }

    fn insert(&mut self, parent: &[String], name: &str, item: Item) {
        let Some(parent) = self.item(parent) else {
            return;
        };
        // The space before an inline table's `}` belongs to its last value.
        let mut item = item;
        if let (Some(inline), Some(value)) = (parent.as_inline_table_mut(), item.as_value_mut())
            && let Some((_, last)) = inline.iter_mut().last()
            && let Some(suffix) = last.decor().suffix().cloned()
        {
            value.decor_mut().set_suffix(suffix);
            last.decor_mut().set_suffix("");
        }
        if let Some(table) = parent.as_table_like_mut() {
            table.insert(name, item);
        }
    }

    fn list(&mut self, key: &[String]) -> Option<&mut Array> {
        self.item(key)?.as_array_mut()
    }
}

impl Document for Toml {
    fn get(&self, key: &[String]) -> Option<Value> {
        let whole: Value = toml_edit::de::from_document(self.0.clone()).ok()?;
        key.iter()
            .try_fold(&whole, |value, name| value.get(name))
            .cloned()
    }

    fn set(&mut self, key: &[String], value: &Value) {
        let Some((name, parent)) = key.split_last() else {
            return;
        };
        let Ok(mut value) = value.serialize(ValueSerializer::new()) else {
            return;
        };
        for depth in 1..key.len() {
            if self.item(&key[..depth]).is_none() {
                self.create_table(&key[..depth], depth == parent.len());
            }
        }
        match self.item(key) {
            Some(Item::Value(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            _ => {
                let opening = (parent.is_empty() && self.0.get_values().is_empty())
                    .then(|| self.take_opening());
                self.insert(parent, name, Item::Value(value));
                if let (Some(opening), Some(mut key)) = (opening, self.0.key_mut(name)) {
                    key.leaf_decor_mut().set_prefix(opening);
                }
            }
        }
    }

    fn remove(&mut self, key: &[String]) {
        let Some((name, parent)) = key.split_last() else {
            return;
        };
        if parent.is_empty()
            && self.0.get_values().len() == 1
            && self.0.get(name).is_some_and(Item::is_value)
        {
            let above = raw(self.0.key(name).and_then(|key| key.leaf_decor().prefix()));
            self.change_top(|top| format!("{above}{top}"));
        }
        let Some(parent) = self.item(parent) else {
            return;
        };
        let was_last = parent
            .as_inline_table()
            .and_then(|inline| inline.iter().last())
            .is_some_and(|(last, _)| last == name);
        match parent
            .as_table_like_mut()
            .and_then(|table| table.remove(name))
        {
            Some(Item::Table(table)) if !table.is_implicit() => self.keep_text_above(&table),
            Some(Item::Value(value)) if was_last => {
                if let Some((_, last)) = parent
                    .as_inline_table_mut()
                    .and_then(|inline| inline.iter_mut().last())
                    && let Some(suffix) = value.decor().suffix()
                {
                    last.decor_mut().set_suffix(suffix.clone());
                }
            }
            // A header that is left with only other headers under it says nothing.
            Some(Item::Value(_)) => {
                if let Some(table) = parent.as_table_mut()
                    && !table.is_empty()
                    && table.get_values().is_empty()
                    && !raw(table.decor().prefix()).contains('#')
                {
                    table.set_implicit(true);
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, key: &[String], item: &Value) {
        let (Some(list), Ok(value)) = (self.list(key), item.serialize(ValueSerializer::new()))
        else {
            return;
        };
        if item.is_object() || !list.is_empty() && list.len() % ITEMS_A_LINE == 0 {
            list.push_formatted(value.decorated("\n    ", ""));
        } else {
            list.push(value);
        }
    }

    fn remove_item(&mut self, key: &[String], item: &Value) {
        let items = self.get(key).unwrap_or_default();
        let mut items = items.as_array().into_iter().flatten();
        if let Some(list) = self.list(key) {
            list.retain(|_| items.next() != Some(item));
        }
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}
