//! Lists the files that may declare a name, for languages whose imports do not name files.
//!
//! A file is only skimmed for this, so the list may be too long. Whoever asks parses the few files
//! that it names. An index is built on first use, and then follows the change log.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use vfs::{Cancel, Cursor, RelPath, Vfs, View};

use crate::reads::Fact;

/// This many indexes are kept, for all languages and policies together.
const MAX_INDEXES: usize = 16;

/// How the files of a language declare their names.
pub(crate) struct DeclarationRules {
    /// The endings of the files' names.
    pub endings: &'static [&'static str],
    /// Returns a file's namespaces, with dots between their parts. The global one is empty.
    pub namespaces: fn(&RelPath, &str) -> Vec<String>,
    /// Returns every name that a file declares at its top level, and perhaps others.
    pub names: for<'a> fn(&RelPath, &'a str) -> Vec<&'a str>,
}

/// What skimming one file has found.
#[derive(Clone, Default)]
pub(crate) struct Skimmed {
    namespaces: Vec<String>,
    /// The keys of [`Fact::Declares`], for its namespaces and its names.
    pub keys: Vec<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Declarations {
    /// The point in the change log that the index reflects, once it is built.
    cursor: Option<Cursor>,
    files: HashMap<RelPath, Skimmed>,
    /// Each list is in path order.
    by_key: HashMap<u64, Vec<RelPath>>,
}

/// The serial numbers of a deny list and a masker, and the endings of a language's files.
type IndexKey = (u64, u64, &'static [&'static str]);

/// The indexes in use, with the latest last.
#[derive(Default)]
pub(crate) struct Indexes(Mutex<Vec<(IndexKey, Arc<Declarations>)>>);

impl DeclarationRules {
    pub fn cover(&self, file: &RelPath) -> bool {
        (self.endings.iter()).any(|it| file.as_bytes().ends_with(it.as_bytes()))
    }

    pub fn skim(&self, file: &RelPath, text: &str) -> Skimmed {
        let (namespaces, mut names) = ((self.namespaces)(file, text), (self.names)(file, text));
        names.extend(namespaces.iter().map(String::as_str));
        let keys = names.into_iter().map(|it| Fact::Declares(it).key());
        let keys = keys.sorted().dedup().collect();
        Skimmed { namespaces, keys }
    }
}

impl Declarations {
    /// Yields each file that may declare `name` or be in a namespace of that name, with its namespaces.
    pub fn with(&self, name: &str) -> impl Iterator<Item = (&RelPath, &[String])> {
        let files = self.by_key.get(&Fact::Declares(name).key()).into_iter();
        (files.flatten()).filter_map(|it| Some((it, &self.files.get(it)?.namespaces[..])))
    }

    fn set(&mut self, file: &RelPath, skimmed: Option<Skimmed>) {
        for key in self.files.remove(file).unwrap_or_default().keys {
            let mut files = self.by_key.remove(&key).unwrap_or_default();
            files.retain(|it| it != file);
            self.by_key
                .extend((!files.is_empty()).then_some((key, files)));
        }
        let Some(skimmed) = skimmed else { return };
        for &key in &skimmed.keys {
            let files = self.by_key.entry(key).or_default();
            files.insert(files.partition_point(|it| it < file), file.clone());
        }
        self.files.insert(file.clone(), skimmed);
    }
}

impl Indexes {
    /// Returns an index that is no older than `view`, unless the request is cancelled.
    pub fn current(
        &self,
        rules: &DeclarationRules,
        (vfs, view): (&Vfs, &View),
        cancel: &Cancel,
        read: impl Fn(&RelPath) -> Option<Arc<str>> + Sync,
    ) -> Arc<Declarations> {
        let policy = vfs.policy();
        let key = (
            policy.deny_list().serial(),
            policy.masker.serial(),
            rules.endings,
        );
        let mut all = self.0.lock();
        let known = all.iter().position(|it| it.0 == key);
        let mut index = known.map(|at| all.remove(at).1).unwrap_or_default();
        if index.cursor.is_none_or(|it| it < view.cursor()) {
            let log = index.cursor.map(|it| view.changes_since(it));
            let log = log.filter(|it| !it.overflowed);
            let mut files = match &log {
                Some(log) => Vec::from_iter(log.changes.iter().map(|it| &it.0)),
                None => view.files().map(|it| it.0).collect(),
            };
            files.retain(|it| rules.cover(it));
            let skimmed = parallel::map(&files, |file| {
                let text = view.get(file).and_then(|_| read(file))?;
                Some(rules.skim(file, &text))
            });
            // After a cancellation, `read` has given no texts.
            if !cancel.is_cancelled() {
                if log.is_none() {
                    index = Arc::default();
                }
                let index = Arc::make_mut(&mut index);
                (files.into_iter().zip(skimmed)).for_each(|(file, it)| index.set(file, it));
                index.cursor = Some(view.cursor());
            }
        }
        if all.len() == MAX_INDEXES {
            all.remove(0);
        }
        all.push((key, index.clone()));
        index
    }
}
