//! Writes the steps of a restore. Each file is replaced in one rename.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use git2::Odb;
use vfs::RelPath;

use crate::blobs::Blobs;
use crate::disk::Disk;
use crate::git_files::{GitFile, Role, role, without_packed_ref};
use crate::node::{Change, Node, is_folder, same_content};
use crate::plan::content;

const MAX_PACKED_REFS_BYTES: u64 = 1 << 30;
const OWNER_ACCESS: u32 = 0o700;

pub(crate) struct Writer<'a> {
    pub disk: &'a Disk,
    pub blobs: &'a Blobs,
    pub objects: Option<&'a Odb<'a>>,
}

impl Writer<'_> {
    /// `steps` are ordered by path. The error names the path that failed.
    pub fn apply(&self, steps: &[Change]) -> Result<(), (RelPath, io::Error)> {
        let each = |steps: &mut dyn Iterator<Item = &Change>,
                    work: &dyn Fn(&Change) -> io::Result<()>| {
            for step in steps {
                work(step).map_err(|error| (step.path.clone(), error))?;
            }
            Ok(())
        };
        each(&mut steps.iter(), &|step| self.open_folder(step))?;
        each(&mut steps.iter().rev(), &|step| self.clear(step))?;
        each(&mut steps.iter(), &|step| self.write(step))?;
        each(&mut steps.iter().rev(), &|step| match step.after {
            Some(Node::Folder { mode }) => self.disk.place(&step.path)?.set_mode(mode),
            _ => Ok(()),
        })
    }

    /// Makes a folder writable until its entries are in place.
    fn open_folder(&self, step: &Change) -> io::Result<()> {
        match step.before {
            Some(Node::Folder { mode }) if mode & OWNER_ACCESS != OWNER_ACCESS => {
                self.disk.place(&step.path)?.set_mode(mode | OWNER_ACCESS)
            }
            _ => Ok(()),
        }
    }

    /// Removes what a rename cannot replace. A folder that still has entries stays.
    fn clear(
        &self,
        Change {
            path,
            before,
            after,
        }: &Change,
    ) -> io::Result<()> {
        if before.is_none() || after.is_some() && is_folder(before) == is_folder(after) {
            return Ok(());
        }
        if let (Some(Node::Ref(_)), Some(file)) = (before, GitFile::of(path)) {
            let packed = file.sibling("packed-refs");
            if let Ok(text) = self.disk.read(&packed, MAX_PACKED_REFS_BYTES) {
                let rest = without_packed_ref(&text, file.name);
                if rest != text {
                    self.disk.place(&packed)?.write(&rest[..], None, None)?;
                }
            }
        }
        match self.disk.place(path).and_then(|place| place.remove()) {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound
                    || is_folder(before) && after.is_none() =>
            {
                Ok(())
            }
            other => other,
        }
    }

    fn write(
        &self,
        Change {
            path,
            before,
            after,
        }: &Change,
    ) -> io::Result<()> {
        let Some(node) = after else { return Ok(()) };
        let place = self.disk.make_place(path)?;
        match node {
            Node::Folder { .. } | Node::SkippedFolder => place.make_folder(),
            Node::Link(target) => place.write_link(target),
            Node::Ref(value) => place.write(format!("{value}\n").as_bytes(), None, None),
            Node::File(file) if same_content(before, after) => place.set_mode(file.mode),
            Node::File(file) => {
                let bytes = content(self.blobs, self.objects, file)
                    .ok_or_else(|| io::Error::other("its copy is damaged"))?;
                // Git trusts an entry's stat only if the file is older than the index, so the index
                // must not get newer. Other files must, or a build would skip them.
                let mtime = UNIX_EPOCH + Duration::from_nanos(file.mtime_ns.max(0) as u64);
                place.write(
                    &bytes[..],
                    Some(file.mode),
                    (role(path) == Some(Role::Index)).then_some(mtime),
                )
            }
        }
    }
}
