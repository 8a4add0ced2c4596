//! The values that one project has known.
//!
//! A value stays masked after its file has dropped it, since copies and logs may still hold it.
//! The store's file is JSON with a salt and a list of records, oldest first.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::marker::marker;
use crate::masker::Masker;
use crate::record::{Known, Record, Salt};
use crate::values::{Secret, of_variable};

/// Of the values that this process has not seen, only the newest are remembered.
const MAX_REMEMBERED: usize = 1000;

/// Says whether a readable file holds a value in a commit.
type CommitSearch = dyn Fn(&str, &str) -> bool + Send + Sync;

pub struct Store(Arc<Shared>);

struct Shared {
    file: Option<PathBuf>,
    salt: Salt,
    is_committed: Box<CommitSearch>,
    records: Mutex<Vec<Known>>,
    masker: Mutex<Masker>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    salt: Salt,
    records: Vec<Arc<Record>>,
}

impl Store {
    /// Opens the store that is kept in `file`, or else in memory.
    ///
    /// `is_committed(value, commit)` is asked once for a value, when some text first holds it, so
    /// that a value which never shows up costs no search. It must not mask anything itself.
    pub fn open(
        file: Option<PathBuf>,
        is_committed: impl Fn(&str, &str) -> bool + Send + Sync + 'static,
    ) -> Self {
        let Stored { salt, records } = file.as_deref().and_then(load).unwrap_or_else(|| Stored {
            salt: Salt(fastrand::u64(..)),
            records: Vec::new(),
        });
        let forgotten = records.len().saturating_sub(MAX_REMEMBERED);
        let records = records.into_iter().skip(forgotten).map(|it| (it, None));
        let store = Self(Arc::new(Shared {
            file,
            salt,
            is_committed: Box::new(is_committed),
            records: Mutex::new(records.collect()),
            masker: Mutex::default(),
        }));
        store.rebuild(&store.0.records.lock());
        store
    }

    /// Returns a masker of the secrets in these variables alone.
    pub fn masker_of(variables: &[(&str, &str)]) -> Masker {
        let store = Self::open(None, |_, _| false);
        let secrets = variables
            .iter()
            .flat_map(|(name, value)| of_variable(name, value));
        store.learn(secrets.collect(), || None);
        store.masker()
    }

    pub fn masker(&self) -> Masker {
        self.0.masker.lock().clone()
    }

    /// Adds values. If any is new, `commit` is asked for the commit in which it may be public.
    pub fn learn(&self, secrets: Vec<Secret>, commit: impl Fn() -> Option<String>) {
        let (salt, mut records) = (self.0.salt, self.0.records.lock());
        let mut seen: HashSet<Arc<str>> = records.iter().filter_map(|it| it.1.clone()).collect();
        let mut markers: HashSet<_> = records.iter().map(|it| it.0.marker.clone()).collect();
        let (seen_before, known_before, first_commit) =
            (seen.len(), records.len(), OnceLock::new());
        for Secret { name, value } in secrets {
            let value = Arc::<str>::from(value);
            let Some(start) = value
                .as_bytes()
                .first_chunk()
                .filter(|_| seen.insert(value.clone()))
            else {
                continue;
            };
            let digest = salt.digest(value.as_bytes());
            let record = match records[..known_before]
                .iter()
                .position(|it| it.0.digest == digest)
            {
                Some(at) => {
                    records[at].1 = Some(value);
                    continue;
                }
                None => Record {
                    marker: (1..)
                        .map(|number| marker(&name, number))
                        .find(|it| markers.insert(it.clone()))
                        .unwrap_or_default(),
                    length: value.len(),
                    fingerprint: salt.fingerprint(start),
                    digest,
                    commit: first_commit.get_or_init(&commit).clone(),
                    is_public: OnceLock::new(),
                },
            };
            records.push((Arc::new(record), Some(value)));
        }
        if seen.len() > seen_before {
            self.rebuild(&records);
        }
        if records.len() > known_before {
            self.0.save(&records);
        }
    }

    fn rebuild(&self, records: &[Known]) {
        let shared = Arc::downgrade(&self.0);
        let judge = move |record: &Record, value: &[u8]| match record.is_public.get() {
            Some(&is_public) => is_public,
            None => shared.upgrade().is_some_and(|it| it.decide(record, value)),
        };
        *self.0.masker.lock() = Masker::new(records, self.0.salt, Box::new(judge));
    }
}

impl Shared {
    fn decide(&self, record: &Record, value: &[u8]) -> bool {
        let is_in = |commit: &String| (self.is_committed)(&String::from_utf8_lossy(value), commit);
        let is_public = *record
            .is_public
            .get_or_init(|| record.commit.as_ref().is_some_and(is_in));
        self.save(&self.records.lock());
        is_public
    }

    fn save(&self, records: &[Known]) {
        let Some(file) = &self.file else { return };
        // The values in use go last, so that they are the last to be forgotten.
        let (in_use, others): (Vec<_>, Vec<_>) = records.iter().partition(|it| it.1.is_some());
        let records = others
            .into_iter()
            .chain(in_use)
            .map(|it| it.0.clone())
            .collect();
        let write = || -> io::Result<()> {
            let mut staged = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
            staged.write_all(&serde_json::to_vec(&Stored {
                salt: self.salt,
                records,
            })?)?;
            staged.persist(file)?;
            Ok(())
        };
        if let Err(error) = write() {
            tracing::warn!("removed secrets will not be masked after a restart: {error}");
        }
    }
}

fn load(file: &Path) -> Option<Stored> {
    match std::fs::read(file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            tracing::warn!("forgetting removed secrets: cannot read {file:?}: {error}");
            None
        }
        loaded => loaded.ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_recognised_after_a_restart_without_being_stored() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("masked.json");
        let open = || Store::open(Some(file.clone()), |_, _| false);
        open().learn(of_variable("API_KEY", "made-up-0001"), || None);
        assert!(!std::fs::read_to_string(&file).unwrap().contains("made-up"));

        let store = open();
        store.learn(of_variable("API_KEY", "made-up-0002"), || None);
        let masked = store
            .masker()
            .text("made-up-0002,made-up-0003,made-up-0001")
            .into_owned();
        assert_eq!(masked, "[masked:API_KEY#2],made-up-0003,[masked:API_KEY]");

        std::fs::write(&file, "damaged").unwrap();
        assert!(open().masker().is_empty());
    }

    #[test]
    fn a_value_is_judged_once_by_the_commit_at_which_it_was_first_seen() {
        let folder = tempfile::tempdir().unwrap();
        let file = Some(folder.path().join("masked.json"));
        let learn = |store: &Store, commit: &str| {
            let secrets = [("A_KEY", "committed-early"), ("B_KEY", "committed-later")];
            let secrets = secrets.iter().flat_map(|it| of_variable(it.0, it.1));
            store.learn(secrets.collect(), || Some(commit.into()));
            store
                .masker()
                .text("committed-early committed-later")
                .into_owned()
        };
        let store = Store::open(file.clone(), |value, commit| {
            value == "committed-early" || commit == "new"
        });
        assert_eq!(learn(&store, "old"), "committed-early [masked:B_KEY]");
        let restarted = Store::open(file, |_, _| panic!("both were judged"));
        assert_eq!(learn(&restarted, "new"), "committed-early [masked:B_KEY]");
    }
}
