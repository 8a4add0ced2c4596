//! One thing that a configuration file should hold.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::Document;
use crate::{SERVER, hook};

/// Receipts store these, so variants and fields keep their names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setting {
    /// The keys from the top of the file down.
    pub key: Vec<String>,
    pub want: Want,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Want {
    /// The key gets this value, whatever was there.
    Value(Value),
    /// The key gets this value, unless the user has chosen one.
    Default(Value),
    /// The key is a list that has this item.
    Item(Value),
    /// The key is a list of Claude Code's hook groups, one of which runs this command.
    Hook(String),
}

impl Setting {
    pub fn value(key: &str, value: impl Into<Value>) -> Self {
        Self::new(key, Want::Value(value.into()))
    }

    pub fn default(key: &str, value: impl Into<Value>) -> Self {
        Self::new(key, Want::Default(value.into()))
    }

    pub fn item(key: &str, item: impl Into<Value>) -> Self {
        Self::new(key, Want::Item(item.into()))
    }

    pub fn hook(command: String) -> Self {
        Self::new(hook::KEY, Want::Hook(command))
    }

    fn new(dotted: &str, want: Want) -> Self {
        Self {
            key: dotted.split('.').map(str::to_owned).collect(),
            want,
        }
    }

    /// Whether `document` has exactly what this setting would write.
    pub fn holds(&self, document: &dyn Document) -> bool {
        document
            .get(&self.key)
            .is_some_and(|found| match &self.want {
                Want::Value(value) | Want::Default(value) => found == *value,
                Want::Item(item) => found
                    .as_array()
                    .is_some_and(|list| list.iter().any(|each| each == item)),
                Want::Hook(command) => hook::commands(document).contains(command),
            })
    }

    /// Whether it is about our server, and so means nothing without it.
    pub fn names_server(&self) -> bool {
        self.key.iter().any(|part| part.contains(SERVER))
            || matches!(&self.want, Want::Item(_) | Want::Hook(_) if self.written().to_string().contains(SERVER))
    }

    /// Whether the setting can count as an install's without a receipt. A denial never does,
    /// since the user may have written it, and removing it would permit something.
    pub fn is_plainly_ours(&self) -> bool {
        self.names_server() && self.written() != "deny"
    }

    /// Returns the value that the setting writes at its key, or adds to the list there.
    pub fn written(&self) -> Value {
        match &self.want {
            Want::Value(value) | Want::Default(value) | Want::Item(value) => value.clone(),
            Want::Hook(command) => hook::group(command),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (key, value) = (self.key.join("."), self.written());
        match self.want {
            Want::Value(_) | Want::Default(_) => write!(f, "{key} = {value}"),
            Want::Item(_) | Want::Hook(_) => write!(f, "{value} in {key}"),
        }
    }
}
