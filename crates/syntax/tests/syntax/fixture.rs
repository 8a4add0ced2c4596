//! A project on disk, which is searched without an index.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mcp_cli_syntax::{Matches, Project, ProjectError, Syntax, TextSearch};
use tempfile::TempDir;
use vfs::{Cancel, RelPath, Vfs};

/// Clones share the files and the engine.
#[derive(Clone)]
pub struct Fixture {
    folder: Arc<TempDir>,
    syntax: Arc<Syntax>,
    searches: Arc<AtomicUsize>,
    vfs: Vfs,
    cancel: Cancel,
}

impl Fixture {
    /// Creates the files in `files`, where each starts with a line `== path`.
    pub fn new(files: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let vfs = Vfs::open(folder.path(), Default::default()).unwrap();
        let fixture = Self {
            folder: Arc::new(folder),
            syntax: Arc::new(Syntax::new(None)),
            searches: Arc::default(),
            vfs,
            cancel: Cancel::new(),
        };
        for file in files.split("\n== ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            fixture.write(path, &format!("{text}\n"));
        }
        fixture
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.folder.path().join(path)).ok()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.folder.path().join(path)).ok();
    }

    /// Returns the same files, under an engine that has seen none of them.
    pub fn reopened(&self) -> Self {
        Self {
            syntax: Arc::new(Syntax::new(None)),
            ..self.clone()
        }
    }

    pub fn searches(&self) -> usize {
        self.searches.load(Relaxed)
    }

    pub fn deny(&mut self, path: &str) {
        let rules = policy::ClaudeRules::parse(
            policy::SettingsFile::named("/settings.json".into()),
            vec![self.vfs.root().into()],
            &format!(r#"{{"permissions": {{"deny": ["Read({path})"]}}}}"#),
        );
        self.vfs = self
            .vfs
            .with_policy(self.vfs.policy().clone().under_settings(&[rules]));
    }

    /// Waits until the file is old enough for its content hash to be remembered.
    pub fn wait_for_hash(&self, path: &str) {
        let view = self.vfs.sync().unwrap();
        while self.vfs.content_hash(&view, &path.into()).is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }

    pub fn project(&self) -> Project<'_> {
        Project::new(&self.syntax, &self.vfs, self, &self.cancel).unwrap()
    }

    pub fn files_parsed(&self) -> u64 {
        self.syntax.stats().parsed
    }
}

impl TextSearch for &Fixture {
    fn files(&self, pattern: &str) -> Result<Vec<RelPath>, ProjectError> {
        Ok(self
            .lines(pattern, usize::MAX)?
            .into_iter()
            .map(|(path, _)| path)
            .collect())
    }

    fn lines(&self, pattern: &str, _limit: usize) -> Result<Matches, ProjectError> {
        self.searches.fetch_add(1, Relaxed);
        let pattern = regex::Regex::new(pattern).unwrap();
        let mut matches = Matches::new();
        for (path, _) in self.vfs.sync()?.files() {
            let text = fs::read_to_string(self.folder.path().join(path.as_path())).unwrap();
            let lines = text.lines().filter(|line| pattern.is_match(line));
            matches.push((path.clone(), lines.map(str::to_owned).collect()));
        }
        matches.retain(|(_, lines)| !lines.is_empty());
        Ok(matches)
    }
}
