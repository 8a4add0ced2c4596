//! Reads and writes the cache's files, which outlive the process. Any failure here only costs a parse.
//!
//! An entry is `<key mod 64>/<key>`, both in hexadecimal. It holds the value in postcard
//! encoding, then 8 bytes: the little-endian XXH3 of that encoding, seeded with the key.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const FOLDERS: u128 = 64;
/// Together with [`FOLDERS`], this limit bounds the store at about 256 MiB.
const MAX_FOLDER_BYTES: u64 = 4 << 20;
/// One write in this many checks its folder's size.
const WRITES_PER_PRUNE: u128 = 64;
const BLOCK_BYTES: u64 = 4096;

/// The cache's folder.
#[derive(Clone)]
pub(crate) struct Store(pub PathBuf);

impl Store {
    pub fn read<T: DeserializeOwned>(&self, key: u128) -> Option<T> {
        let bytes = fs::read(self.file(key)).ok()?;
        let (encoded, stored) = bytes.split_last_chunk()?;
        (checksum(encoded, key) == *stored).then(|| postcard::from_bytes(encoded).ok())?
    }

    /// Writes in place. A reader that meets half an entry finds that its checksum is wrong.
    pub fn write<T: Serialize>(&self, key: u128, value: &T) {
        let Ok(mut bytes) = postcard::to_stdvec(value) else {
            return;
        };
        bytes.extend(checksum(&bytes, key));
        let written = self.in_folder(key, || fs::write(self.file(key), &bytes));
        if written.is_ok() && (key / FOLDERS).is_multiple_of(WRITES_PER_PRUNE) {
            let _ = prune(&self.folder(key), MAX_FOLDER_BYTES);
        }
    }

    /// Leaves an empty entry, which no reader accepts. Returns false if there is an entry already.
    pub fn claim(&self, key: u128) -> bool {
        self.in_folder(key, || fs::File::create_new(self.file(key)).map(drop))
            .is_ok()
    }

    pub fn is_written(&self, key: u128) -> bool {
        self.file(key).metadata().is_ok_and(|it| it.len() > 0)
    }

    pub fn remove(&self, key: u128) {
        fs::remove_file(self.file(key)).ok();
    }

    /// Runs `write`, and once more if the key's folder had to be made.
    fn in_folder(&self, key: u128, write: impl Fn() -> io::Result<()>) -> io::Result<()> {
        match write() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(self.folder(key)).and_then(|()| write())
            }
            result => result,
        }
    }

    fn file(&self, key: u128) -> PathBuf {
        self.folder(key).join(format!("{key:032x}"))
    }

    fn folder(&self, key: u128) -> PathBuf {
        self.0.join(format!("{:02x}", key % FOLDERS))
    }
}

fn checksum(bytes: &[u8], key: u128) -> [u8; 8] {
    xxh3_64_with_seed(bytes, key as u64).to_le_bytes()
}

/// Removes the oldest entries until the rest fit.
fn prune(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        entries.push((metadata.modified()?, metadata.len(), entry.path()));
    }
    entries.sort_unstable();
    let mut kept = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept += bytes.max(1).next_multiple_of(BLOCK_BYTES);
        if kept > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn a_claim_is_no_entry_and_is_granted_once() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store(folder.path().join("cache"));
        assert!(store.claim(7) && !store.claim(7));
        assert!(!store.is_written(7) && store.read::<u32>(7).is_none());
        store.write(7, &1_u32);
        assert!(store.is_written(7) && store.read(7) == Some(1_u32));
    }

    #[test]
    fn pruning_keeps_the_newest_entries() {
        let folder = tempfile::tempdir().unwrap();
        for age in 0..5 {
            let file = fs::File::create(folder.path().join(age.to_string())).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(100 - age))
                .unwrap();
        }
        prune(folder.path(), 2 * BLOCK_BYTES).unwrap();
        let exists = |name| folder.path().join(name).exists();
        assert_eq!(["0", "1", "2", "4"].map(exists), [true, true, false, false]);
    }
}
