//! The handlers, one module for each area.

mod code;
mod daemon;
mod edit;
mod fs;
mod git;
mod in_full;
mod lsp;
mod mcp;
pub(crate) mod registry;
mod run;
mod search;

use crate::dispatch::Methods;

pub(crate) fn table() -> Methods {
    let mut methods = Methods::default();
    let areas = [
        daemon::register,
        fs::register,
        search::register,
        git::register,
        code::register,
        lsp::register,
        edit::register,
        run::register,
        registry::register,
        mcp::register,
    ];
    for register in areas {
        register(&mut methods);
    }
    methods
}

/// The items that `skip` and `limit` select and that fit a frame, and whether any were left after them.
fn page<T>(
    items: impl IntoIterator<Item = T>,
    skip: Option<usize>,
    limit: usize,
    json_bytes: impl Fn(&T) -> usize,
) -> (Vec<T>, bool) {
    let (mut taken, mut bytes) = (Vec::new(), 0);
    for item in items.into_iter().skip(skip.unwrap_or(0)) {
        bytes += json_bytes(&item);
        if taken.len() == limit || bytes > protocol::frame::MAX_PAYLOAD_BYTES {
            return (taken, true);
        }
        taken.push(item);
    }
    (taken, false)
}

/// The bytes that an item takes in a JSON list, with its comma.
fn listed_length(item: &impl serde::Serialize) -> usize {
    protocol::frame::json_length(item) + 1
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_declared_method_has_a_handler() {
        let table = super::table();
        let unhandled: Vec<_> = protocol::methods::all()
            .map(|method| method.name)
            .filter(|name| !table.has(name))
            .collect();
        assert_eq!(
            unhandled,
            ["session.open", "cancel"],
            "the connection itself handles these two"
        );
    }
}
