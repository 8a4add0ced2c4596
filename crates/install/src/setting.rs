//! One thing that a configuration file should hold.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::SERVER;
use crate::document::Document;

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
    Item(String),
}

impl Setting {
    pub fn value(key: &str, value: impl Into<Value>) -> Self {
        Self::new(key, Want::Value(value.into()))
    }

    pub fn default(key: &str, value: impl Into<Value>) -> Self {
        Self::new(key, Want::Default(value.into()))
    }

    pub fn item(key: &str, item: impl Into<String>) -> Self {
        Self::new(key, Want::Item(item.into()))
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
            })
    }

    /// Whether it is about our server, and so means nothing without it.
    pub fn names_server(&self) -> bool {
        self.key.iter().any(|part| part.contains(SERVER))
            || matches!(&self.want, Want::Item(item) if item.contains(SERVER))
    }
}
