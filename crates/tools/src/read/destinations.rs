//! Shows the definitions that `code def` has found, as `read` shows a symbol.

use protocol::tools::ReadArguments;
use workspace::{DefinitionScope, Destination, Request, Result};

use super::excerpt::Excerpt;
use super::reader::Reader;
use crate::styled::Styled;
use crate::{Memory, budget};

/// The definitions share `budget`. The comment above one is shown where it fits too.
pub(crate) fn render(
    request: &Request,
    memory: &Memory,
    destinations: &[&Destination],
    budget: usize,
) -> Result<Styled> {
    let reader = &Reader {
        request,
        memory,
        arguments: &ReadArguments::default(),
        texts: Default::default(),
    };
    let excerpt = |it: &&Destination| match (&it.symbol, it.scope) {
        (Some((outline, symbol)), _) => {
            Ok(Excerpt::whole(it.document.clone()).symbol(outline, symbol))
        }
        (None, DefinitionScope::Module) => Ok(Excerpt::whole(it.document.clone())),
        (None, _) => Excerpt::lines(it.document.clone(), it.lines),
    };
    let excerpts: Vec<_> = destinations.iter().map(excerpt).collect::<Result<_>>()?;
    let wants = Vec::from_iter(excerpts.iter().map(|it| it.want(reader)));
    let shares = budget::share(budget, &wants);
    let (mut reply, mut spare) = (Styled::default(), budget - shares.iter().sum::<usize>());
    for (excerpt, share) in excerpts.iter().zip(shares) {
        if let Some(comment) = excerpt.comment()
            && let Some(left) = spare.checked_sub(comment.want(reader))
        {
            reply.append(&Styled::with_first_line(comment.render(reader, spare)));
            spare = left;
        }
        reply.append(&Styled::with_first_line(excerpt.render(reader, share)));
        reply.end_line();
    }
    Ok(reply)
}
