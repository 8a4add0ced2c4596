//! The tree that a mount shows.

use protocol::methods::Empty;
use protocol::methods::registry::{
    EntriesReply, Entry, EntryKind, PathParams, ReadParams, ReadReply, WriteParams, WriteReply,
};
use registry::Change;
use registry::tree::Tree;
use tools::Result;

use super::listing::entry_kind;
use super::{DEFAULT_MOUNT, MAX_BINARY_BYTES, convert, engine, from_base64, to_base64};
use crate::dispatch::Context;

fn tree<'a>(context: &Context<'a>) -> Tree<'a> {
    Tree {
        registry: engine(context),
        mount: DEFAULT_MOUNT,
    }
}

pub(super) fn entries(context: &Context, params: PathParams) -> Result<EntriesReply> {
    let entries = tree(context)
        .entries(&params.path)
        .map_err(convert)?
        .into_iter()
        .map(|entry| Entry {
            name: entry.name,
            kind: entry.kind.map_or(EntryKind::Folder, entry_kind),
            size: entry.size,
        });
    Ok(EntriesReply {
        entries: entries.collect(),
    })
}

pub(super) fn read(context: &Context, params: ReadParams) -> Result<ReadReply> {
    let tree = Tree {
        mount: params.mount.as_deref().unwrap_or(DEFAULT_MOUNT),
        ..tree(context)
    };
    // One byte too many shows that the reply is cut.
    let length = params
        .length
        .unwrap_or(usize::MAX)
        .min(MAX_BINARY_BYTES + 1);
    let bytes = tree
        .read(&params.path, params.offset.unwrap_or(0), length)
        .map_err(convert)?;
    let (data, truncated) = to_base64(&bytes);
    Ok(ReadReply { data, truncated })
}

pub(super) fn write(context: &Context, params: WriteParams) -> Result<WriteReply> {
    let data = &from_base64("data", &params.data)?;
    let change = Change {
        truncate: params.truncate,
        offset: params.offset,
        data,
    };
    Ok(WriteReply {
        size: tree(context).write(&params.path, change).map_err(convert)?,
    })
}

pub(super) fn remove(context: &Context, params: PathParams) -> Result<Empty> {
    tree(context).remove(&params.path).map_err(convert)?;
    Ok(Empty {})
}
