//! `secrets.env`: `KEY=value` lines for any tool that was granted `KEY`, and
//! `TOOL.KEY=value` lines for one tool.
//!
//! Lines are trimmed and split at the first `=`; quotes stay; the earliest line wins.

use std::collections::BTreeMap;
use std::fs::File;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::layout::Layout;
use crate::manifest::Variable;
use crate::tool::Tool;

const HEADER: &str = "# mcp-cli secrets, format 1: KEY=value, or TOOL.KEY=value for one tool\n";

pub struct Secrets {
    text: String,
}

impl Secrets {
    pub fn load(layout: &Layout) -> Result<Self> {
        let bytes = disk::read_if_present(&layout.secrets_file())?.unwrap_or_default();
        let text = vfs::text::decode(&bytes).text.into_owned();
        Ok(Self { text })
    }

    /// Returns the value that is stored for this tool alone.
    pub fn scoped(&self, tool: &str, key: &str) -> Option<&str> {
        self.bare(&format!("{tool}.{key}"))
    }

    pub fn bare(&self, key: &str) -> Option<&str> {
        let mut entries = self.text.lines().filter_map(entry);
        entries.find_map(|(name, value)| (name == key).then_some(value))
    }

    pub(crate) fn has_any_for(&self, tool: &str) -> bool {
        self.text.lines().any(|line| key_for(tool, line).is_some())
    }

    /// Returns the value that `tool` sees for one of its variables.
    pub(crate) fn value<'a>(
        &'a self,
        tool: &Tool,
        variable: &'a Variable,
        caller: &'a BTreeMap<String, String>,
    ) -> Option<&'a str> {
        let key = &variable.name;
        let shared = || caller.get(key).map(String::as_str).or(self.bare(key));
        self.scoped(&tool.name, key)
            .or_else(|| shared().filter(|_| tool.may_see_shared(key)))
            .or(variable.default.as_deref())
    }

    /// Returns the numbers of the lines that are not blank, comments or entries.
    pub(crate) fn malformed_lines(&self) -> impl Iterator<Item = usize> {
        let meant_as_entry = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let usable = |line| {
            entry(line).is_some_and(|(key, _)| !key.is_empty() && !key.starts_with("export "))
        };
        (1..)
            .zip(self.text.lines())
            .filter(move |(_, line)| meant_as_entry(line) && !usable(line))
            .map(|(number, _)| number)
    }
}

/// Says that a required secret has no value, and how to give it one.
pub(crate) fn describe_unset(tool: &Tool, key: &str) -> String {
    let (name, file) = (&tool.name, tool.layout.secrets_file());
    format!(
        "the required secret {key} is not set; add `{name}.{key}=VALUE` to {}",
        file.display()
    )
}

fn entry(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=')?;
    (!key.trim_start().starts_with('#')).then(|| (key.trim(), value.trim()))
}

/// Returns the key of a line, if the line belongs to `tool`.
fn key_for<'a>(tool: &str, line: &'a str) -> Option<&'a str> {
    let (owner, key) = entry(line)?.0.rsplit_once('.')?;
    (owner == tool).then_some(key)
}

/// Stores values for one tool, in place of earlier ones.
pub(crate) fn store(layout: &Layout, tool: &str, values: &[(String, String)]) -> Result<()> {
    let mut added = String::new();
    for (key, value) in values {
        if value.contains(['\n', '\r', '\0']) {
            let message = format!("the value of {key} must be one line");
            return Err(Error::Invalid(message));
        }
        added += &format!("{tool}.{key}={value}\n");
    }
    let is_replaced = |key: &str| values.iter().any(|(name, _)| name == key);
    rewrite(layout, tool, is_replaced, &added)
}

/// Deletes all of one tool's values.
pub(crate) fn forget(layout: &Layout, tool: &str) -> Result<()> {
    rewrite(layout, tool, |_| true, "")
}

/// Removes the tool's keys that `drops` selects, and appends `added`. Other lines stay as they are.
fn rewrite(layout: &Layout, tool: &str, drops: impl Fn(&str) -> bool, added: &str) -> Result<()> {
    disk::private_folder(&layout.home)?;
    let lock = File::open(&layout.home).cannot("open", &layout.home)?;
    lock.lock().cannot("lock", &layout.home)?;

    let old = Secrets::load(layout)?.text;
    let is_kept = |line: &&str| !key_for(tool, line).is_some_and(&drops);
    let mut text: String = old.split_inclusive('\n').filter(is_kept).collect();
    if !added.is_empty() {
        if text.is_empty() {
            text += HEADER;
        } else if !text.ends_with('\n') {
            text.push('\n');
        }
        text += added;
    }
    if text == old {
        Ok(())
    } else {
        disk::replace(&layout.secrets_file(), text.as_bytes())
    }
}
