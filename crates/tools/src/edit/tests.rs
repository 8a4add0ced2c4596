//! Names the tests that reach what an edit changed, in one line.

use workspace::text::abridged_list;
use workspace::{NearestTests, PendingTests, Request};

use crate::code::test_target;
use crate::styled::Styled;

const MAX_NAMED: usize = 3;
const MAX_COMMAND_BYTES: usize = 400;

/// Adds nothing if no test was found in time.
pub(super) fn append(request: &Request, pending: Option<PendingTests>, reply: &mut Styled) {
    let Some(NearestTests { found, run }) = pending.and_then(PendingTests::finish) else {
        return;
    };
    let line = match run.filter(|it| it.command.len() <= MAX_COMMAND_BYTES) {
        Some(run) if run.tests == found.len() => format!("nearest tests: {}", run.command),
        Some(run) => {
            let (covered, total) = (run.tests, found.len());
            format!("nearest tests ({covered} of {total}): {}", run.command)
        }
        None => {
            let names = found.iter().map(|it| test_target(request, it));
            format!("nearest tests: {}", abridged_list(names, MAX_NAMED))
        }
    };
    reply.text += &match reply.text.ends_with('\n') {
        true => line + "\n",
        false => format!("\n{line}"),
    };
}
