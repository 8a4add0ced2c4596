//! Receipts and backups, under `$MCP_CLI_HOME/install/`.
//!
//! `receipts.json` is `{"version": 1, "files": {PATH: receipt}}`.
//! `backups/` holds `AGENT.FILE.NANOSECONDS`, a copy from before each change.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::receipt::Receipt;
use crate::{Error, Machine, file};

const VERSION: u32 = 1;
/// This many backups are kept for each agent and file name.
const BACKUPS_KEPT: usize = 20;

#[derive(Serialize, Deserialize)]
struct Receipts {
    version: u32,
    files: BTreeMap<String, Receipt>,
}

pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn of(machine: &Machine) -> Self {
        Self {
            folder: machine.state.join("install"),
        }
    }

    /// Keeps other installs from writing until the result is dropped.
    pub fn lock(&self) -> Result<File, Error> {
        let backups = self.folder.join("backups");
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&backups)
            .map_err(Error::io("create", &backups))?;
        let path = self.folder.join("lock");
        File::create(&path)
            .and_then(|lock| lock.lock().map(|()| lock))
            .map_err(Error::io("lock", &path))
    }

    pub fn receipt(&self, config: &Path) -> Result<Option<Receipt>, Error> {
        Ok(self.load()?.files.remove(&*config.to_string_lossy()))
    }

    /// Lists the configuration files that have a receipt.
    pub fn files(&self) -> Result<impl Iterator<Item = PathBuf>, Error> {
        Ok(self.load()?.files.into_keys().map(PathBuf::from))
    }

    pub fn save_receipt(&self, config: &Path, receipt: Option<Receipt>) -> Result<(), Error> {
        let mut receipts = self.load()?;
        let name = config.to_string_lossy().into_owned();
        match receipt {
            Some(receipt) => receipts.files.insert(name, receipt),
            None => receipts.files.remove(&name),
        };
        let text = serde_json::to_string(&receipts).map_err(|error| self.unusable(error))?;
        file::write(&self.receipts_path(), &text)
    }

    /// Saves `text`, which `config` holds now, and says where.
    pub fn back_up(&self, agent: &str, config: &Path, text: &str) -> Result<PathBuf, Error> {
        let folder = self.folder.join("backups");
        let name = config.file_name().unwrap_or_default().to_string_lossy();
        let prefix = format!("{agent}.{}.", name.trim_start_matches('.'));
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos();
        let backup = folder.join(format!("{prefix}{now}"));
        file::write(&backup, text)?;

        let entries = fs::read_dir(&folder)
            .map_err(Error::io("list", &folder))?
            .flatten();
        let mut older: Vec<_> = entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
            .map(|entry| entry.path())
            .filter(|path| *path != backup)
            .collect();
        older.sort();
        for path in older.iter().rev().skip(BACKUPS_KEPT - 1) {
            fs::remove_file(path).map_err(Error::io("remove", path))?;
        }
        Ok(backup)
    }

    fn load(&self) -> Result<Receipts, Error> {
        let Some(text) = file::read(&self.receipts_path())? else {
            return Ok(Receipts {
                version: VERSION,
                files: BTreeMap::new(),
            });
        };
        let value: serde_json::Value =
            serde_json::from_str(&text).map_err(|error| self.unusable(error))?;
        if value["version"] != VERSION {
            return Err(self.unusable(format!("its format is version {}", value["version"])));
        }
        serde_json::from_value(value).map_err(|error| self.unusable(error))
    }

    fn receipts_path(&self) -> PathBuf {
        self.folder.join("receipts.json")
    }

    fn unusable(&self, reason: impl ToString) -> Error {
        Error::Receipt {
            path: self.receipts_path(),
            reason: reason.to_string(),
        }
    }
}
