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
        let folder = self.folder(key);
        let write = || fs::write(self.file(key), &bytes);
        let written = write().or_else(|_| fs::create_dir_all(&folder).and_then(|()| write()));
        if written.is_ok() && (key / FOLDERS).is_multiple_of(WRITES_PER_PRUNE) {
            let _ = prune(&folder, MAX_FOLDER_BYTES);
        }
    }

    pub fn has(&self, key: u128) -> bool {
        self.file(key).exists()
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
        kept += bytes.next_multiple_of(BLOCK_BYTES);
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
