//! Widens the dirty paths that the disk and the index may spell differently.
//!
//! Results are kept by path, so a scan of one spelling would leave those of another stale. A scan
//! of the folder above covers them all.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStringExt;

use crate::native::request::Request;
use crate::{paths, spelling};

/// Lists each folder at most once, so it must not outlive its request.
pub struct Spellings<'a> {
    request: &'a Request<'a>,
    /// Maps each folded path in the folders that were listed to its spellings there.
    on_disk: HashMap<Vec<u8>, Vec<Vec<u8>>>,
    listed: HashSet<Vec<u8>>,
}

impl<'a> Spellings<'a> {
    pub fn new(request: &'a Request<'a>) -> Self {
        let (on_disk, listed) = Default::default();
        Self {
            request,
            on_disk,
            listed,
        }
    }

    /// Returns the longest start of `path` that has only one spelling.
    pub fn widen<'p>(&mut self, path: &'p [u8]) -> &'p [u8] {
        if !self.request.settings.has_spellings() {
            return path;
        }
        let ends = memchr::memchr_iter(b'/', path).chain([path.len()]);
        let mut starts = ends.filter(|end| *end > 0).map(|end| &path[..end]);
        let outermost = starts.find(|start| self.has_other(start));
        outermost.map_or(path, |it| paths::split(it).0)
    }

    fn has_other(&mut self, path: &[u8]) -> bool {
        let (request, folder) = (self.request, paths::split(path).0);
        if self.listed.insert(folder.to_vec()) {
            let listing = request.caller.layout.on_disk(folder).read_dir();
            for entry in listing.into_iter().flatten().flatten() {
                let listed = paths::join(folder, &entry.file_name().into_vec());
                let spellings = self.on_disk.entry(spelling::folded(&listed));
                spellings.or_default().push(listed);
            }
        }
        let on_disk = self.on_disk.get(&spelling::folded(path));
        on_disk.is_some_and(|all| all.iter().any(|it| it != path))
            || request.index.spellings(path).any(|it| it != path)
            || spelling::is_decomposed(path)
    }
}
