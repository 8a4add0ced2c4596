//! Copies of content, each stored once, in a file that is named by its id.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::PathBuf;

use crate::frames::write_private;
use crate::node::BlobId;

pub(crate) struct Blobs {
    folder: PathBuf,
    sizes: HashMap<BlobId, u64>,
    /// The space that was taken since the last [`Blobs::retain`].
    pub added_bytes: u64,
}

/// Returns the space that a file of this size takes, since even a small one fills a block.
pub(crate) fn footprint(size: u64) -> u64 {
    size.next_multiple_of(4096)
}

impl Blobs {
    pub fn open(folder: PathBuf) -> Self {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let blobs = entries.filter_map(|entry| {
            let id: git2::Oid = entry.file_name().to_str()?.parse().ok()?;
            Some((id.into(), entry.metadata().ok()?.len()))
        });
        Self {
            sizes: blobs.collect(),
            folder,
            added_bytes: 0,
        }
    }

    pub fn path(&self, id: BlobId) -> PathBuf {
        self.folder.join(id.oid().to_string())
    }

    /// A loss of power can leave a blob empty, so its size is checked too.
    pub fn has(&self, id: BlobId, size: u64) -> bool {
        self.sizes.get(&id) == Some(&size)
    }

    pub fn put(&mut self, id: BlobId, bytes: &[u8]) -> io::Result<()> {
        let size = bytes.len() as u64;
        if !self.has(id, size) {
            write_private(&self.path(id), &[bytes])?;
            self.sizes.insert(id, size);
            self.added_bytes += footprint(size);
        }
        Ok(())
    }

    pub fn read(&self, id: BlobId) -> Option<Vec<u8>> {
        fs::read(self.path(id))
            .ok()
            .filter(|bytes| BlobId::of(bytes) == id)
    }

    pub fn retain(&mut self, wanted: &HashSet<BlobId>) {
        let unwanted: Vec<_> = self
            .sizes
            .extract_if(|id, _| !wanted.contains(id))
            .collect();
        for (id, _) in unwanted {
            let _ = fs::remove_file(self.path(id));
        }
        self.added_bytes = 0;
    }
}
