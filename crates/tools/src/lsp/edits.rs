//! What warm servers add to the reply to an edit.

use std::collections::BTreeSet;

use edit::EditedFile;
use lsp::{Edited, Reason};

use crate::Call;

pub(crate) struct NewErrors {
    /// Lines and messages, for each file that a server checked.
    pub by_file: Vec<Option<Vec<(usize, String)>>>,
    /// Who looked and found nothing, and who could not.
    pub notes: Vec<String>,
}

pub(crate) fn new_errors(call: &Call, files: &[&EditedFile]) -> NewErrors {
    let wait = call.config.lsp.edit_wait.0;
    let edited: Vec<_> = files
        .iter()
        .map(|file| Edited {
            location: &file.location,
            before: file.before.as_deref(),
        })
        .collect();
    let asked = (call.lsp.servers.any_running() && !wait.is_zero())
        .then(|| super::with_servers(call, |servers, lsp| servers.new_errors(lsp, &edited)));
    let results = asked
        .and_then(Result::ok)
        .unwrap_or_else(|| vec![None; files.len()]);

    let objects = |server: &str| {
        results
            .iter()
            .flatten()
            .flatten()
            .any(|checked| checked.server == server && !checked.diagnostics.is_empty())
    };
    let note = |result: &Result<lsp::Checked, lsp::Unavailable>| match result {
        Ok(checked) if objects(&checked.server) => None,
        Ok(checked) => {
            let caveat = checked
                .caveat
                .as_ref()
                .map(|caveat| format!(" ({caveat})"))
                .unwrap_or_default();
            Some(format!(
                "{}: no new errors in the edited files{caveat}",
                checked.server
            ))
        }
        Err(why) if matches!(why.reason, Reason::Busy | Reason::Silent { .. }) => Some(format!(
            "not type-checked: {} did not answer within {} s; code diagnostics waits longer",
            why.server,
            wait.as_secs_f64()
        )),
        Err(why) => Some(format!("not type-checked: {why}")),
    };
    let notes: BTreeSet<_> = results.iter().flatten().filter_map(note).collect();
    let errors = |checked: lsp::Checked| {
        checked
            .diagnostics
            .into_iter()
            .map(|found| (found.line, found.message))
            .collect()
    };
    NewErrors {
        by_file: results
            .into_iter()
            .map(|result| result?.ok().map(errors))
            .collect(),
        notes: notes.into_iter().collect(),
    }
}
