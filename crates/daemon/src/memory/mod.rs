//! Accounts for the daemon's memory, and gives back what is free.

mod allocator;
mod regions;
mod release;

pub use allocator::Allocator;
pub(crate) use allocator::use_for_tree_sitter;
use protocol::methods::daemon::{MemoryPart, MemoryReply};
pub(crate) use release::release_when_idle;

use self::regions::Regions;
use crate::buffers;
use crate::state::Daemon;

/// The heap's total is counted and the regions are measured, while each owner estimates its share.
pub(crate) fn report(daemon: &Daemon) -> MemoryReply {
    let mut owners = daemon.workspace.heap_bytes();
    owners.push(("shown lines", daemon.sessions.shown_bytes()));
    owners.push(("frame buffers", buffers::pooled_bytes()));
    let owned = owners.iter().map(|(_, bytes)| bytes).sum();
    let heap = allocator::heap_bytes().max(owned);
    owners.push(("other", heap - owned));
    let mut parts = Vec::from_iter(owners.into_iter().map(|(name, bytes)| MemoryPart {
        name: format!("heap: {name}"),
        bytes,
    }));
    if let Some(regions) = Regions::of_this_process() {
        let c_heap = allocator::c_heap_bytes();
        let others = [
            ("heap slack", regions.heap.saturating_sub(heap)),
            ("C heap: libgit2, tree-sitter", c_heap),
            ("C heap slack", regions.c_heap.saturating_sub(c_heap)),
            ("stacks", regions.stacks),
            ("program", regions.program),
            ("mapped files", regions.mapped_files),
        ];
        parts.extend(others.map(|(name, bytes)| MemoryPart {
            name: name.to_owned(),
            bytes,
        }));
    }
    MemoryReply {
        resident_bytes: parts.iter().map(|it| it.bytes).sum(),
        parts,
    }
}
