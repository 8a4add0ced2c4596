//! A submodule has changed if its HEAD has moved or its own status is not empty.

use git2::Oid;
use vfs::watch;

use super::{Found, Tracker, Worktree};
use crate::backend::Caller;
use crate::layout::Layout;
use crate::native::Request;
use crate::native::objects::{Item, SUBMODULE};
use crate::{Entry, Result, paths, probe};

/// Each takes an inotify instance, of which a user has 128. The others are scanned every time.
const WATCHED_SUBMODULES: usize = 8;

impl Tracker {
    pub(super) fn add_submodules(
        &mut self,
        request: &Request<'_>,
        worktree: &mut Worktree,
    ) -> Result<()> {
        let Request { index, layout, .. } = request;
        self.submodules
            .retain(|path, _| index.submodules.binary_search(path).is_ok());
        if index.submodules.is_empty() {
            return Ok(());
        }
        let file = layout.top.join(".gitmodules");
        let declared = file
            .symlink_metadata()
            .is_ok_and(|meta| meta.is_file())
            .then(|| git2::Config::open(&file).ok())
            .flatten();
        let mut settings = declared
            .map(|config| probe::entries(&config))
            .unwrap_or_default();
        settings.extend(request.settings.verbatim.iter().cloned());

        let caller = Caller {
            vfs: None,
            trusted: &|| false,
            ..*request.caller
        };
        for (number, path) in index
            .submodules
            .iter()
            .enumerate()
            .filter(|(_, path)| paths::is_within(path, &layout.prefix))
        {
            let ignore = ignore_setting(&settings, path).unwrap_or_default();
            let Some(entry) = index.at(path).first().filter(|entry| !entry.assumed_clean) else {
                continue;
            };
            if ignore == b"all" {
                worktree.changed.remove(path);
                continue;
            }
            let Some(inner) =
                Layout::at(&layout.on_disk(path)).filter(|_| !worktree.changed.contains_key(path))
            else {
                continue;
            };
            let watched = number < WATCHED_SUBMODULES && request.caller.vfs.is_some();
            let repository = self.submodules.entry(path.clone()).or_default().current(
                inner,
                if watched {
                    self.backend
                } else {
                    watch::Backend::None
                },
            );
            let (head, entries) = repository.session(&caller, |session| match ignore {
                b"dirty" => Ok((session.answers.commit_id("HEAD")?, Vec::new())),
                _ => session
                    .answers
                    .status(b"")
                    .map(|status| (status.head, status.entries)),
            })?;
            let id = head
                .and_then(|head| head.parse::<Oid>().ok())
                .unwrap_or(entry.item.id);
            let edited_inside = !entries.iter().all(Entry::is_untracked);
            if id != entry.item.id || edited_inside || !entries.is_empty() && ignore != b"untracked"
            {
                worktree.changed.insert(
                    path.clone(),
                    Found {
                        item: Some(Item {
                            mode: SUBMODULE,
                            id,
                        }),
                        edited_inside,
                    },
                );
            }
        }
        Ok(())
    }
}

/// The last `submodule.NAME.ignore` for the submodule at `path`.
fn ignore_setting<'a>(settings: &'a [(Vec<u8>, Vec<u8>)], path: &[u8]) -> Option<&'a [u8]> {
    let section = settings
        .iter()
        .find_map(|(key, value)| key.strip_suffix(b".path").filter(|_| value == path))?;
    let (_, value) = settings
        .iter()
        .rfind(|(key, _)| key.strip_suffix(b".ignore") == Some(section))?;
    Some(value)
}
