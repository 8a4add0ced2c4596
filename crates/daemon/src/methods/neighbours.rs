//! The `code.neighbours` method.

use protocol::frame::MAX_PAYLOAD_BYTES;
use protocol::methods::code::Definition;
use protocol::methods::neighbours::{CodeNeighbours, NeighboursParams, NeighboursReply};
use workspace::{Neighbours, Request, Result};

use super::code::{describe, reference};
use super::paging::within;
use crate::dispatch::Methods;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<CodeNeighbours>(neighbours);
}

fn neighbours(request: &Request, params: NeighboursParams) -> Result<NeighboursReply> {
    let Neighbours { uses, users } =
        request.neighbours(&request.one_definition(&params.target)?)?;
    let described = |all: &[syntax::Definition]| {
        Vec::from_iter(all.iter().map(|it| Definition {
            path: request.show(&it.path),
            symbol: describe(&it.outline, &it.symbol),
        }))
    };
    let lines = users.found.into_iter().map(|it| reference(request, it));
    let (lines, truncated) = within(lines, usize::MAX, MAX_PAYLOAD_BYTES / 2);
    Ok(NeighboursReply {
        uses: described(&uses.found),
        perhaps_uses: described(&uses.possible),
        unresolved: uses.unresolved,
        users: lines,
        unread_files: users.unread_files,
        shared_name: users.is_shared,
        truncated,
    })
}
