//! Keeps the set of values to mask current.
//!
//! The set is the same for every caller, and only grows.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use config::Home;
use git::{DiffQuery, Git};
use parking_lot::Mutex;
use search::{Query, Search};
use secrets::{Format, Masker, Store};
use vfs::watch::Backend;
use vfs::{Cancel, RelPath, Vfs};

use crate::secret_files::SecretFiles;
use crate::settings::Settings;

const MAX_KNOWN_CALLERS: usize = 1000;

/// All of a caller's variables, even those that its commands do not get.
pub struct Variables {
    all: BTreeMap<String, String>,
    hash: u64,
}

impl Variables {
    pub(crate) fn new(all: BTreeMap<String, String>) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&all);
        Self { all, hash }
    }
}

pub(crate) struct KnownSecrets {
    store: Store,
    git: Git,
    sources: Mutex<Sources>,
}

struct Sources {
    files: SecretFiles,
    /// The hashes of the [`Variables`] that have been read.
    callers: HashSet<u64>,
    running_commands: usize,
    /// HEAD as it was before those commands started. A value that turns up meanwhile is judged by
    /// this commit, so that a command cannot make it public by committing it.
    head_before_commands: Option<String>,
}

/// Marks a command as running, until it is dropped.
pub(crate) struct RunningCommand(Arc<KnownSecrets>);

impl KnownSecrets {
    /// `vfs` and `git` must mask nothing.
    pub fn open(
        home: &Home,
        layout: &registry::Layout,
        backend: Backend,
        settings: Arc<Settings>,
        vfs: &Vfs,
        search: Arc<Search>,
        git: &Git,
    ) -> Self {
        let root = vfs.root();
        let mut files = SecretFiles::new(root, home.path(), backend);
        files.add(layout.secrets_file(), Format::ToolSecrets);
        // This entry makes the watcher notice a root that is deleted and made again.
        files.add(root.join(".env"), Format::Env);
        // Programs look for their settings in the folders above, and in the main worktree.
        let above = root.ancestors().skip(1);
        above
            .take_while(|it| !worktree::is_too_broad(it) && *it != std::env::temp_dir())
            .for_each(|it| files.add_from(it));
        if let Some(dirs) = worktree::top(root).and_then(worktree::GitDirs::of) {
            files.add(dirs.common.join("config"), Format::Git);
            dirs.common.parent().inspect(|it| files.add_from(it));
        }
        let (unmasked, repository) = (vfs.clone(), git.clone());
        let is_public = move |value: &str, commit: &str| {
            settings.load_or_last().is_ok_and(|(_, policy)| {
                let vfs = unmasked.with_policy(policy);
                is_committed(
                    &search,
                    &repository.with_vfs(vfs.clone()),
                    &vfs,
                    value,
                    commit,
                )
            })
        };
        Self {
            store: Store::open(Some(home.project_dir(root).join("masked.json")), is_public),
            git: git.clone(),
            sources: Mutex::new(Sources {
                files,
                callers: HashSet::new(),
                running_commands: 0,
                head_before_commands: None,
            }),
        }
    }

    /// Returns the values that are known already.
    pub fn latest(&self) -> Masker {
        self.store.masker()
    }

    /// Learns a caller's secrets, and those of every write that has finished.
    pub fn refresh(&self, caller: Option<&Variables>) -> Masker {
        let mut sources = self.sources.lock();
        // The project comes first, so that a value which the caller has too is named as it is there.
        let mut secrets = sources.files.read_changed();
        if let Some(caller) = caller.filter(|it| sources.callers.insert(it.hash)) {
            secrets.extend(sources.add_caller(caller));
            secrets.extend(sources.files.read_changed());
        }
        if !secrets.is_empty() {
            self.store
                .learn(secrets, || match sources.running_commands {
                    0 => self.head(),
                    _ => sources.head_before_commands.clone(),
                });
        }
        self.store.masker()
    }

    /// Starts the search for secret files, so that the first request seldom waits for it.
    pub fn refresh_in_background(self: &Arc<Self>) {
        let secrets = self.clone();
        let thread = std::thread::Builder::new().name("secrets".into());
        if let Err(error) = thread.spawn(move || secrets.refresh(None)) {
            tracing::warn!("the first request will look for secret files: {error}");
        }
    }

    pub fn wait_while_stuck(&self) {
        vfs::progress::wait_unless_walking(&self.sources);
    }

    pub fn for_jobs(self: &Arc<Self>) -> exec::CurrentSecrets {
        let secrets = self.clone();
        Arc::new(move || secrets.refresh(None))
    }

    pub fn command_started(self: &Arc<Self>) -> RunningCommand {
        let mut sources = self.sources.lock();
        if sources.running_commands == 0 {
            sources.head_before_commands = self.head();
        }
        sources.running_commands += 1;
        RunningCommand(self.clone())
    }

    fn head(&self) -> Option<String> {
        self.git.head_id(&Cancel::new()).ok().flatten()
    }
}

impl Sources {
    /// Follows the caller's own settings files, and returns the secrets in its variables.
    fn add_caller(&mut self, Variables { all, .. }: &Variables) -> Vec<secrets::Secret> {
        if self.callers.len() > MAX_KNOWN_CALLERS {
            self.callers.clear();
        }
        let path = |name: &str| {
            all.get(name)
                .map(std::path::PathBuf::from)
                .filter(|it| it.is_absolute())
        };
        if let Some(home) = path("HOME").or_else(std::env::home_dir) {
            for (file, format) in secrets::settings_outside_project(&home, path) {
                self.files.add(file, format);
            }
        }
        all.iter()
            .flat_map(|(name, value)| secrets::of_variable(name, value))
            .collect()
    }
}

impl Drop for RunningCommand {
    fn drop(&mut self) {
        self.0.sources.lock().files.expect_new_files();
        self.0.refresh(None);
        self.0.sources.lock().running_commands -= 1;
    }
}

/// Whether a file that is not denied holds `value` in `commit`. Any failure means that none does.
///
/// Such a file either holds the value still, or has changed since.
fn is_committed(search: &Search, git: &Git, vfs: &Vfs, value: &str, commit: &str) -> bool {
    let cancel = &Cancel::new();
    let held_it = |path: &RelPath| {
        let bytes = git.read_at(commit, path, cancel);
        bytes.is_ok_and(|bytes| vfs::text::decode(&bytes).text.contains(value))
    };
    let query = Query {
        pattern: value.to_owned(),
        fixed: true,
        bypass_cache: true,
        ..Query::default()
    };
    let since = DiffQuery {
        rev: Some(commit.to_owned()),
        ..DiffQuery::default()
    };
    let found = search.grep(vfs, &query, cancel);
    found.is_ok_and(|it| it.files().iter().any(|file| held_it(&file.path)))
        || git.diff(&since, cancel).is_ok_and(|diff| {
            let mut changed = diff.files.iter().filter(|it| it.status != 'A');
            changed.any(|it| held_it(it.from.as_ref().unwrap_or(&it.path)))
        })
}
