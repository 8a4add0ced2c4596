//! Gives each path in the mount an inode number for good.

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
        let mut nodes = Self {
            paths: Vec::new(),
            inodes: HashMap::new(),
        };
        nodes.inode("");
        nodes
    }
}

impl Nodes {
    pub fn inode(&mut self, path: &str) -> INodeNo {
        if let Some(inode) = self.inodes.get(path) {
            return *inode;
        }
        let path = Arc::<str>::from(path);
        self.paths.push(Arc::clone(&path));
        *self
            .inodes
            .entry(path)
            .or_insert(INodeNo(self.paths.len() as u64))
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
