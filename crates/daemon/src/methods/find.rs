//! `search.find`

use protocol::methods::search::{FindParams, FindReply, FindResult, SearchFind};
use workspace::{Request, Result};

use crate::dispatch::Methods;

const DEFAULT_LIMIT: usize = 40;
/// This keeps a reply well within a frame.
const MAX_LIMIT: usize = 1000;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<SearchFind>(find);
}

fn find(request: &Request, params: FindParams) -> Result<FindReply> {
    let path = params.path.map(|it| request.locate(&it)).transpose()?;
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let ranking = request.find(&params.query, path.as_ref(), &[], limit)?;
    let results = ranking.hits.iter().map(|hit| FindResult {
        path: request.show(&hit.file.location.path),
        start_line: hit.start_line,
        end_line: hit.end_line,
        symbol: hit.name(),
        kind: hit.symbol().map(|it| it.kind.as_str().to_owned()),
        score: (f64::from(hit.score) * 1000.0).round() / 1000.0,
    });
    Ok(FindReply {
        results: results.collect(),
        omitted: ranking.omitted,
    })
}
