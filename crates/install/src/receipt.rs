//! What an install changed in one file, and how to take it back.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use xxhash_rust::xxh3::xxh3_64;

use crate::document::{self, Document};
use crate::hook;
use crate::setting::{Setting, Want};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub created_file: bool,
    pub created_folder: bool,
    /// Whether the agent was already registered when this record began, so that it may lack settings.
    #[serde(default)]
    pub is_partial: bool,
    /// Tables and lists that were made to hold the settings. They go once empty.
    created_keys: Vec<Vec<String>>,
    applied: Vec<Applied>,
    /// The backup from before the first install, and the hash of the text that the last one wrote.
    original: Option<(PathBuf, u64)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Applied {
    setting: Setting,
    /// The value that it replaced.
    previous: Option<Value>,
}

/// A key whose value is of the wrong kind, and the kind that it should be.
pub(crate) type WrongType = (String, &'static str);

impl Receipt {
    /// Returns the backup from before the first install, if nothing but installs has changed it into `text`.
    pub fn original_of(&self, text: &str) -> Option<&Path> {
        let (backup, written) = self.original.as_ref()?;
        (*written == xxh3_64(text.as_bytes())).then_some(backup)
    }

    pub fn set_original(&mut self, backup: Option<&Path>, written: &str) {
        self.original = backup.map(|backup| (backup.to_owned(), xxh3_64(written.as_bytes())));
    }

    pub fn records(&self, setting: &Setting) -> bool {
        self.applied
            .iter()
            .any(|applied| applied.setting == *setting)
    }

    /// Takes `setting`, which the file already holds, as one that an install wrote.
    pub fn adopt(&mut self, setting: Setting) {
        if !self.records(&setting) {
            self.applied.push(Applied {
                setting,
                previous: None,
            });
        }
    }

    /// Takes back every recorded change.
    pub fn revert(&self, document: &mut dyn Document) {
        self.applied
            .iter()
            .rev()
            .for_each(|applied| applied.revert(document));
    }

    /// Makes `document` hold `wanted`, and nothing else that an install wrote.
    pub fn reconcile(
        &mut self,
        document: &mut dyn Document,
        wanted: &[Setting],
    ) -> Result<(), WrongType> {
        for mut applied in std::mem::take(&mut self.applied).into_iter().rev() {
            let key = &applied.setting.key;
            let successor = wanted
                .iter()
                .find(|setting| setting.key == *key && matches!(setting.want, Want::Value(_)));
            if wanted.contains(&applied.setting) {
                self.applied.push(applied);
            } else if let Some(
                setting @ Setting {
                    want: Want::Value(value),
                    ..
                },
            ) = successor
                && applied.setting.holds(document)
            {
                document.set(key, value);
                applied.setting = setting.clone();
                self.applied.push(applied);
            } else {
                applied.revert(document);
            }
        }
        self.applied.reverse();
        wanted
            .iter()
            .try_for_each(|setting| self.apply(document, setting))?;
        self.prune(document, wanted);
        Ok(())
    }

    /// Makes a receipt that is right whether the file is in this state or in `other`'s.
    pub fn merged(&self, other: &Self) -> Self {
        let mut merged = self.clone();
        merged.applied.extend(
            other
                .applied
                .iter()
                .filter(|applied| !self.applied.contains(applied))
                .cloned(),
        );
        merged.created_keys.extend(
            other
                .created_keys
                .iter()
                .filter(|key| !self.created_keys.contains(key))
                .cloned(),
        );
        merged
    }

    fn apply(&mut self, document: &mut dyn Document, setting: &Setting) -> Result<(), WrongType> {
        let key = setting.key.as_slice();
        let previous = document.get(key).filter(|value| !value.is_null());
        let obstacle = document::non_table_parent(document, key);
        let user_chose =
            matches!(setting.want, Want::Default(_)) && (previous.is_some() || obstacle.is_some());
        if user_chose || setting.holds(document) {
            return Ok(());
        }
        if let Some(parent) = obstacle {
            return Err((parent.join("."), "a table of keys and values"));
        }
        let missing = document::parents(key).filter(|parent| document.get(parent).is_none());
        self.created_keys.extend(missing.map(<[String]>::to_vec));
        let previous = match &setting.want {
            Want::Value(value) | Want::Default(value) => {
                document.set(key, value);
                previous
            }
            Want::Item(_) | Want::Hook(_) => {
                match previous {
                    Some(Value::Array(_)) => {}
                    Some(_) => return Err((key.join("."), "a list")),
                    None => {
                        document.set(key, &json!([]));
                        self.created_keys.push(key.to_vec());
                    }
                }
                document.push(key, &setting.written());
                None
            }
        };
        self.applied.retain(|applied| applied.setting != *setting);
        self.applied.push(Applied {
            setting: setting.clone(),
            previous,
        });
        Ok(())
    }

    fn prune(&mut self, document: &mut dyn Document, wanted: &[Setting]) {
        for key in self.created_keys.iter().rev() {
            // TOML shows no table that has neither a header nor keys, but keeps it.
            let empty = document
                .get(key)
                .is_none_or(|value| value == json!({}) || value == json!([]));
            if empty && wanted.iter().all(|setting| setting.key != *key) {
                document.remove(key);
            }
        }
        self.created_keys.retain(|key| document.get(key).is_some());
    }
}

impl Applied {
    /// A setting that the user has changed since is theirs, and stays.
    fn revert(&self, document: &mut dyn Document) {
        let key = &self.setting.key;
        match (&self.setting.want, &self.previous) {
            _ if !self.setting.holds(document) => {}
            (Want::Item(item), _) => document.remove_item(key, item),
            (Want::Hook(command), _) => hook::remove(document, key, command),
            (_, Some(previous)) => document.set(key, previous),
            (_, None) => document.remove(key),
        }
    }
}
