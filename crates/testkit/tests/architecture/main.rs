//! Holds the source to the structure that `doc/architecture.md` describes. It needs no built program.

mod crate_table;
mod cycles;
mod imports;
mod links;

use std::path::Path;

fn repository() -> &'static Path {
    let testkit = Path::new(env!("CARGO_MANIFEST_DIR"));
    testkit.ancestors().nth(2).unwrap()
}
