//! Reads the user's and the project's settings afresh for each request, and makes them a policy.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use config::{Config, ConfigFile, Home, StoredGrants};
use parking_lot::Mutex;
use policy::{ClaudeRules, Policy, Rules, SettingsFile};
use vfs::PolledFile;

use crate::{Error, Kind, Result};

/// A settings file's path and bytes.
type ClaudeFile = (PathBuf, Vec<u8>);

pub(crate) struct Settings {
    home: Home,
    root: PathBuf,
    config: ConfigFile,
    claude_dir: PathBuf,
    users: Mutex<Option<UserSettings>>,
    last: Mutex<Option<Loaded>>,
}

/// What `config.toml` and `grants.json` hold, until one of them changes.
struct UserSettings {
    files: [PolledFile; 2],
    config: Arc<Config>,
    stored: Arc<StoredGrants>,
}

/// A policy, with the inputs that it was made from.
struct Loaded {
    config: Arc<Config>,
    stored: Arc<StoredGrants>,
    claude_files: Vec<ClaudeFile>,
    policy: Policy,
}

impl Settings {
    pub fn new(home: &Home, root: &Path) -> Self {
        Self {
            home: home.clone(),
            root: root.to_owned(),
            config: home.config_file(),
            claude_dir: root.join(".claude"),
            users: Mutex::default(),
            last: Mutex::default(),
        }
    }

    pub fn load(&self) -> Result<(Arc<Config>, Policy)> {
        let mut users = self.users.lock();
        users.take_if(|it| it.files.iter_mut().any(PolledFile::changed));
        let users = match &mut *users {
            Some(current) => current,
            outdated => outdated.insert(UserSettings {
                files: [self.home.config_path(), StoredGrants::path(&self.home)]
                    .map(PolledFile::new),
                stored: StoredGrants::load(&self.home)
                    .map_err(|error| Error::new(Kind::BadConfig, error.to_string()))?
                    .into(),
                config: self.config.load()?,
            }),
        };
        self.with_config(users.config.clone(), users.stored.clone())
    }

    /// Like [`Self::load`], but an error in `config.toml` gives the last good settings, or else
    /// the defaults.
    pub fn load_or_last(&self) -> Result<(Arc<Config>, Policy)> {
        self.load().or_else(|_| {
            let last = self.last.lock().as_ref().map(|last| last.config.clone());
            self.with_config(
                last.unwrap_or_default(),
                StoredGrants::load(&self.home).unwrap_or_default().into(),
            )
        })
    }

    fn with_config(
        &self,
        config: Arc<Config>,
        stored: Arc<StoredGrants>,
    ) -> Result<(Arc<Config>, Policy)> {
        // The files are read under the lock, so that a newer policy never comes from older bytes.
        let mut last = self.last.lock();
        let claude_files = self.claude_files();
        let is_current = |last: &&Loaded| {
            Arc::ptr_eq(&last.config, &config)
                && last.stored == stored
                && last.claude_files == claude_files
        };
        if let Some(last) = last.as_ref().filter(is_current) {
            return Ok((config, last.policy.clone()));
        }
        let mut rules = self.rules(&config, &claude_files);
        stored.add_to(&mut rules.grants, &self.root);
        // An equal policy keeps its identity, since a new deny list costs a walk of the tree.
        let policy = match last.as_ref().filter(|last| *last.policy.rules() == rules) {
            Some(last) => last.policy.clone(),
            None => Policy::new(&self.root, rules).map_err(|error| {
                Error::new(
                    Kind::BadConfig,
                    format!("{}: {error}", self.home.config_path().display()),
                )
            })?,
        };
        *last = Some(Loaded {
            config: config.clone(),
            stored,
            claude_files,
            policy: policy.clone(),
        });
        Ok((config, policy))
    }

    fn rules(&self, config: &Config, claude_files: &[ClaudeFile]) -> Rules {
        // A rule such as `Read(*.pem)` also covers the other folders that may be read.
        let bases = [std::slice::from_ref(&self.root), &config.read_roots].concat();
        let parse = |(path, bytes): &ClaudeFile| {
            let file = SettingsFile {
                path: path.clone(),
                slash_base: Some(self.root.clone()),
            };
            ClaudeRules::parse(file, bases.clone(), &vfs::text::decode(bytes).text)
        };
        Rules {
            state_dir: Some(self.home.path().to_owned()),
            trust_file: Some(self.home.trust_file(&self.root)),
            read_roots: config.read_roots.clone(),
            deny: config.deny.clone(),
            allow: config.allow.clone(),
            project_settings: claude_files.iter().map(parse).collect(),
            grants: config.sandbox.grants(&self.root),
            sandbox: config.sandbox.options(),
        }
    }

    /// Reads the project's `.claude/settings*.json`.
    fn claude_files(&self) -> Vec<ClaudeFile> {
        // This runs for every request, and a failed `open` costs more than a failed `stat`.
        if !self.claude_dir.is_dir() {
            return Vec::new();
        }
        let entries = self.claude_dir.read_dir().into_iter().flatten().flatten();
        let is_settings = |name: &[u8]| name.starts_with(b"settings") && name.ends_with(b".json");
        entries
            .filter(|entry| is_settings(entry.file_name().as_bytes()))
            .filter_map(|entry| Some((entry.path(), vfs::read_small(&entry.path())?)))
            .collect()
    }
}
