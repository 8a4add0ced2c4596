//! Keeps git's objects alive through hard links.
//!
//! `links/KEY` mirrors one object folder of the project. When a file leaves that folder, the objects
//! that git no longer has move to `salvage/NUMBER-KEY`, and the link goes. So a pack that `git gc`
//! replaced is released, and a pruned commit or a removed repository is not. In both kinds of
//! folder, the file `origin` holds the path of the object folder.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use git2::{Odb, OdbLookupFlags, Repository};
use vfs::RelPath;
use xxhash_rust::xxh3::xxh3_64;

use crate::blobs::footprint;
use crate::disk::Disk;
use crate::frames::{create_private_folder, write_private};
use crate::node::join;

/// When most objects are lost, and at least this many, their files are kept instead of repacked.
const MAX_REPACKED: usize = 5000;

/// Maps the name of each object file, such as `pack/pack-1f.idx`, to its inode.
type Listing = BTreeMap<String, u64>;

#[derive(Default)]
struct Mirror {
    files: Listing,
    /// The space that copies take, which stand in for links where the store is on another filesystem.
    copied_bytes: u64,
    is_incomplete: bool,
}

pub(crate) struct Salvage {
    /// Only the records with a lower number can need these objects.
    pub number: u64,
    pub origin: RelPath,
    pub bytes: u64,
    folder: PathBuf,
}

pub(crate) struct Objects {
    store: PathBuf,
    max_copied_bytes: u64,
    mirrors: HashMap<RelPath, Mirror>,
    pub salvage: Vec<Salvage>,
}

impl Objects {
    pub fn open(store: &Path, max_copied_bytes: u64) -> Self {
        let folders = |kind| {
            let entries = fs::read_dir(store.join(kind))
                .into_iter()
                .flatten()
                .flatten();
            entries.filter_map(|it| {
                Some((
                    RelPath::from_bytes(fs::read(it.path().join("origin")).ok()?),
                    it.path(),
                ))
            })
        };
        let mirror = |(origin, folder): (_, PathBuf)| {
            (
                origin,
                Mirror {
                    files: list(&folder, None),
                    ..Mirror::default()
                },
            )
        };
        let salvage = |(origin, folder): (_, PathBuf)| {
            let number = folder
                .file_name()?
                .to_str()?
                .split('-')
                .next()?
                .parse()
                .ok()?;
            Some(Salvage {
                number,
                origin,
                bytes: size_of(&folder),
                folder,
            })
        };
        Self {
            mirrors: folders("links").map(mirror).collect(),
            salvage: folders("salvage").filter_map(salvage).collect(),
            store: store.to_owned(),
            max_copied_bytes,
        }
    }

    pub fn origins(&self) -> impl Iterator<Item = &RelPath> {
        self.mirrors.keys()
    }

    pub fn lacks_files(&self, origin: &RelPath) -> bool {
        self.mirrors.get(origin).is_some_and(|it| it.is_incomplete)
    }

    fn links(&self, origin: &RelPath) -> PathBuf {
        self.store.join("links").join(key(origin))
    }

    /// Brings the mirror of `origin` up to date, or only its subfolders that `only` names.
    /// Returns the files that have left, for [`Objects::release`].
    pub fn link_new_files(
        &mut self,
        disk: &Disk,
        origin: &RelPath,
        only: Option<&[String]>,
    ) -> (Vec<String>, io::Result<()>) {
        let (links, now) = (self.links(origin), list(&disk.absolute(origin), only));
        let mut result = Ok(());
        if !links.join("origin").exists() {
            result = write_private(&links.join("origin"), &[origin.as_bytes()]).map(drop);
        }
        let mirror = self.mirrors.entry(origin.clone()).or_default();
        mirror.is_incomplete &= only.is_some();
        for (name, inode) in &now {
            if mirror.files.get(name) == Some(inode) {
                continue;
            }
            match link_or_copy(
                disk,
                &join(origin, name),
                &links.join(name),
                self.max_copied_bytes.saturating_sub(mirror.copied_bytes),
            ) {
                Ok(copied) => {
                    mirror.copied_bytes += copied;
                    mirror.files.insert(name.clone(), *inode);
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    mirror.is_incomplete = true;
                    // A repository past the limit is named only if it is deleted.
                    if error.kind() != io::ErrorKind::FileTooLarge {
                        result = Err(error);
                    }
                }
            }
        }
        let was_listed = |name: &str| {
            only.is_none_or(|only| only.iter().any(|it| name.split('/').next() == Some(it)))
        };
        // A pack and its index are of use only together.
        let is_gone = |name: &str| match name
            .strip_prefix("pack/")
            .and_then(|it| it.rsplit_once('.'))
        {
            Some((stem, _)) => {
                ["pack", "idx"].iter().any(|end| {
                    let part = format!("pack/{stem}.{end}");
                    mirror.files.contains_key(&part) && !now.contains_key(&part)
                }) || !now.contains_key(name)
            }
            None => !now.contains_key(name),
        };
        let gone = mirror
            .files
            .keys()
            .filter(|name| was_listed(name) && is_gone(name));
        (gone.cloned().collect(), result)
    }

    /// Drops the links to files that have left `origin`. With a `number`, it first salvages the
    /// objects that git has lost, and returns whether there were any.
    pub fn release(
        &mut self,
        disk: &Disk,
        origin: &RelPath,
        gone: &[String],
        number: Option<u64>,
    ) -> io::Result<bool> {
        let links = self.links(origin);
        let folder = self
            .store
            .join(format!("salvage/{}-{}", number.unwrap_or(0), key(origin)));
        let mirror = self.mirrors.entry(origin.clone()).or_default();
        if !gone.is_empty() {
            write_private(&folder.join("origin"), &[origin.as_bytes()])?;
        }
        for name in gone {
            let to = folder.join(name);
            create_private_folder(to.parent().unwrap_or(&folder))?;
            let file = links.join(name).metadata();
            let copied = file.map_or(0, |it| it.len());
            mirror.copied_bytes = mirror.copied_bytes.saturating_sub(copied);
            match fs::rename(links.join(name), to) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => mirror.files.remove(name),
            };
        }
        let live = disk.absolute(origin);
        if mirror.files.is_empty() && !live.is_dir() {
            self.mirrors.remove(origin);
            let _ = fs::remove_dir_all(&links);
        }
        let is_needed =
            |_: &u64| !gone.is_empty() && keep_lost_objects(&folder, &live, gone).unwrap_or(true);
        let Some(number) = number.filter(is_needed) else {
            let _ = fs::remove_dir_all(&folder);
            return Ok(false);
        };
        tracing::info!("keeping objects that left {origin}");
        self.salvage.push(Salvage {
            number,
            origin: origin.clone(),
            bytes: size_of(&folder),
            folder,
        });
        Ok(true)
    }

    /// Gives git back the salvaged objects that `wanted` picks.
    pub fn put_back(&self, disk: &Disk, wanted: impl Fn(&Salvage) -> bool) -> io::Result<()> {
        for salvage in self.salvage.iter().filter(|it| wanted(it)) {
            // The reverse order puts each pack in place before its index.
            for name in list(&salvage.folder, None).keys().rev() {
                disk.make_place(&join(&salvage.origin, name))?
                    .link_from(&salvage.folder.join(name))?;
            }
        }
        Ok(())
    }

    pub fn drop_salvage(&mut self, unwanted: impl Fn(&Salvage) -> bool) {
        for salvage in self.salvage.extract_if(.., |it| unwanted(it)) {
            let _ = fs::remove_dir_all(salvage.folder);
        }
    }

    /// Opens every object that the project has, or has lost.
    pub fn all(&self, disk: &Disk) -> Option<Odb<'static>> {
        let live = self.mirrors.keys().map(|origin| disk.absolute(origin));
        open_odb(live.chain(self.salvage.iter().map(|it| it.folder.clone())))
    }
}

fn key(origin: &RelPath) -> String {
    format!("{:016x}", xxh3_64(origin.as_bytes()))
}

pub(crate) fn open_odb(folders: impl IntoIterator<Item = PathBuf>) -> Option<Odb<'static>> {
    let odb = Odb::new().ok()?;
    for folder in folders {
        // A folder that cannot be opened has no objects.
        let _ = odb.add_disk_alternate(&folder.to_string_lossy());
    }
    Some(odb)
}

pub(crate) fn has_object(odb: &Odb, id: git2::Oid) -> bool {
    odb.exists_ext(id, OdbLookupFlags::NO_REFRESH)
}

/// Returns the bytes that a copy took.
fn link_or_copy(disk: &Disk, source: &RelPath, link: &Path, max_bytes: u64) -> io::Result<u64> {
    let (place, temp) = (disk.place(source)?, link.with_file_name("writing"));
    let try_link = || place.link_to(link);
    let linked = try_link().or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            create_private_folder(link.parent().unwrap_or(link)).and_then(|()| try_link())
        }
        _ => Err(error),
    });
    match linked {
        // Git wrote the same file anew, and the old inode must not be held.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            match place.link_to(&temp).and_then(|()| fs::rename(&temp, link)) {
                Ok(()) => fs::remove_file(&temp).or(Ok(())).map(|()| 0),
                Err(_) => Ok(link.metadata()?.len()),
            }
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            tracing::debug!("copying {source}, since a link failed: {error}");
            match disk.absolute(source).symlink_metadata()?.size() > max_bytes {
                true => Err(io::ErrorKind::FileTooLarge.into()),
                false => place.copy_to(link),
            }
        }
        other => other.map(|()| 0),
    }
}

/// Lists the loose objects and the packs. What git can rebuild is left out.
fn list(objects: &Path, only: Option<&[String]>) -> Listing {
    let is_real_folder = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.is_dir());
    let entries = |folder: &Path| {
        is_real_folder(folder)
            .then(|| fs::read_dir(folder))
            .into_iter()
            .flatten()
            .flatten()
            .flatten()
    };
    let all = || {
        entries(objects)
            .filter_map(|it| it.file_name().into_string().ok())
            .collect()
    };
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut listing = Listing::new();
    for folder in only.map_or_else(all, <[_]>::to_vec) {
        for entry in entries(&objects.join(&folder))
            .filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()))
        {
            let name = entry.file_name().into_string().unwrap_or_default();
            let is_wanted = match folder.as_str() {
                "pack" => {
                    !name.starts_with('.')
                        && [".pack", ".idx", ".promisor", ".mtimes"]
                            .iter()
                            .any(|end| name.ends_with(end))
                }
                "info" => name == "alternates",
                _ => folder.len() == 2 && is_hex(&folder) && name.len() > 2 && is_hex(&name),
            };
            if is_wanted {
                listing.insert(format!("{folder}/{name}"), entry.ino());
            }
        }
    }
    listing
}

fn size_of(objects: &Path) -> u64 {
    let files = list(objects, None)
        .into_keys()
        .filter_map(|name| objects.join(name).metadata().ok());
    files.map(|file| footprint(file.len())).sum()
}

/// Reduces `folder` to one pack of the objects that `live` lacks, and returns whether there are any.
/// It returns `None`, and leaves the folder whole, where that is cheaper or the objects are unreadable.
fn keep_lost_objects(folder: &Path, live: &Path, names: &[String]) -> Option<bool> {
    // libgit2 would silently skip the longer names of SHA-256.
    let is_sha1 = |name: &String| name.bytes().filter(u8::is_ascii_hexdigit).count() < 64;
    if !live.is_dir()
        || !names
            .iter()
            .all(|name| is_sha1(name) && !name.starts_with("info/"))
    {
        return None;
    }
    let (gone, live) = (open_odb([folder.to_owned()])?, open_odb([live.to_owned()])?);
    let (mut lost, mut total) = (Vec::new(), 0);
    gone.foreach(|id| {
        total += 1;
        lost.extend(Some(*id).filter(|id| !has_object(&live, *id)));
        lost.len() < MAX_REPACKED.max(total / 2)
    })
    .ok()?;
    if lost.is_empty() || lost.len() == total {
        return Some(!lost.is_empty());
    }
    let (repository, packs) = (Repository::from_odb(gone).ok()?, folder.join("pack"));
    let mut builder = repository.packbuilder().ok()?;
    lost.into_iter()
        .try_for_each(|id| builder.insert_object(id, None))
        .ok()?;
    create_private_folder(&packs).ok()?;
    builder.write(&packs, 0o444).ok()?;
    let written = builder.name().ok()??;
    for name in names.iter().filter(|name| !name.contains(written)) {
        let _ = fs::remove_file(folder.join(name));
    }
    Some(true)
}
