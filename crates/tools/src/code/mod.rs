//! The `code` tool.

mod calls;
mod definition;
mod diagnostics;
mod imports;
pub(crate) mod references;

use protocol::tools::{CodeArguments, CodeOp};
use syntax::Direction;
use workspace::{Error, Request, Result};

pub(crate) use self::calls::test_target;
pub use self::definition::lookup_note;
pub use self::diagnostics::{diagnostics_notes, why_unchecked};
pub use self::references::precision_note;
use crate::Memory;
use crate::budget::Page;
use crate::styled::Styled;

const DEFAULT_TOKENS: usize = 2000;

pub(crate) fn tool(
    request: &Request,
    memory: &Memory,
    arguments: &CodeArguments,
) -> Result<Styled> {
    let page = Page::new(arguments.paging, DEFAULT_TOKENS);
    let target = arguments.target.as_deref().filter(|it| !it.is_empty());
    let required = |example| {
        target
            .ok_or_else(|| Error::bad_params(format!("this op needs a target, such as {example}")))
    };
    let imports = |direction| {
        imports::text(
            request,
            required("src/a.rs")?,
            direction,
            arguments.depth,
            page,
        )
    };
    match arguments.op {
        CodeOp::Refs => references::text(request, required("#name or src/a.rs#name")?, page, ""),
        CodeOp::Def => definition::text(request, memory, required("src/a.rs:12")?, page),
        CodeOp::Deps => imports(Direction::Forward).map(Styled::with_first_line),
        CodeOp::Rdeps => imports(Direction::Reverse).map(Styled::with_first_line),
        CodeOp::Path => {
            let to = arguments.to.as_deref().filter(|it| !it.is_empty());
            let to = to.ok_or_else(|| {
                Error::bad_params("path needs to, the symbol to reach, such as #name")
            });
            calls::path(request, required("#name or src/a.rs#name")?, to?).map(Styled::from)
        }
        CodeOp::Tests => {
            calls::tests(request, required("#name or src/a.rs")?, page).map(Styled::from)
        }
        CodeOp::Diagnostics => diagnostics::text(request, target, page).map(Styled::from),
    }
}
