//! Gives each path in the mount an inode number that never changes.

use std::collections::HashMap;
use std::sync::Arc;

use fuser::{Errno, INodeNo};

pub(crate) struct Nodes {
    /// The path of inode `n` is at `n - 1`.
    paths: Vec<Arc<str>>,
    inodes: HashMap<Arc<str>, INodeNo>,
}

impl Default for Nodes {
    fn default() -> Self {
        Self {
            paths: vec!["".into()],
            inodes: HashMap::from([("".into(), INodeNo(1))]),
        }
    }
}

impl Nodes {
    pub fn inode(&mut self, path: &str) -> INodeNo {
        if let Some(inode) = self.inodes.get(path) {
            return *inode;
        }
        let (path, inode) = (Arc::<str>::from(path), INodeNo(self.paths.len() as u64 + 1));
        self.paths.push(Arc::clone(&path));
        self.inodes.insert(path, inode);
        inode
    }

    pub fn path(&self, inode: INodeNo) -> Result<Arc<str>, Errno> {
        let index = (inode.0 as usize).wrapping_sub(1);
        self.paths.get(index).cloned().ok_or(Errno::ENOENT)
    }
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}
