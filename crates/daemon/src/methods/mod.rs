//! The handlers, with one module for each area. Each calls an operation, and serialises its result.

mod code;
mod daemon;
mod diagnostics;
mod edit;
mod find;
mod fs;
mod git;
mod mcp;
mod neighbours;
mod paging;
mod registry;
mod run;
mod search;
mod search_at;

use std::sync::LazyLock;

use crate::dispatch::Methods;

pub(crate) static METHODS: LazyLock<Methods> = LazyLock::new(|| {
    let mut methods = Methods::default();
    daemon::register(&mut methods);
    fs::register(&mut methods);
    search::register(&mut methods);
    find::register(&mut methods);
    git::register(&mut methods);
    code::register(&mut methods);
    diagnostics::register(&mut methods);
    edit::register(&mut methods);
    run::register(&mut methods);
    registry::register(&mut methods);
    mcp::register(&mut methods);
    neighbours::register(&mut methods);
    methods
});

#[cfg(test)]
mod tests {
    #[test]
    fn every_declared_method_has_a_handler() {
        let unhandled: Vec<_> = protocol::methods::all()
            .map(|method| method.name)
            .filter(|name| !super::METHODS.has(name))
            .collect();
        assert_eq!(
            unhandled,
            ["session.open", "cancel", "heartbeat"],
            "the connection itself handles these"
        );
    }
}
