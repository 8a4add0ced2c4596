//! Words `refs`.

use syntax::References;
use workspace::text::count;
use workspace::{NotExact, Precision, Request, Result, Uses};

use crate::budget::Page;
use crate::listing::{Listing, numbered};
use crate::styled::Styled;

/// No listed line is shorter than this, which bounds how many a budget can show.
const MIN_LINE_BYTES: usize = 12;

/// Says which servers answered, or why the answer goes by name.
pub fn precision_note(precision: &Precision) -> String {
    let mut note;
    match precision {
        Precision::Exact {
            servers,
            definitions,
            caveat,
        } => {
            note = format!("exact, from {}", servers.join(" and "));
            note.extend(
                (*definitions > 1)
                    .then(|| format!(", for all {definitions} definitions of that name")),
            );
            note.extend(caveat.iter().map(|caveat| format!("; {caveat}")));
        }
        Precision::ByName {
            asked,
            definitions,
            reason,
        } => {
            note = "matched by name, not by type".to_owned();
            note.extend(
                (*definitions == 0).then(|| format!("; no definition of {asked} was found")),
            );
            note.extend(
                (*definitions > 1).then(|| format!("; {definitions} definitions share it")),
            );
            note.extend(reason.iter().map(|reason| match reason {
                NotExact::TooManyDefinitions => {
                    "; name one, as path#Type.name, for an exact answer".to_owned()
                }
                NotExact::Server(unavailable) => format!("; {unavailable}"),
            }));
        }
    }
    note
}

/// `next_call` is printed before the `skip` that gets the next page.
pub(crate) fn text(request: &Request, target: &str, page: Page, next_call: &str) -> Result<Styled> {
    let wanted = page
        .skip
        .saturating_add(page.limit.min(page.budget / MIN_LINE_BYTES));
    let Uses {
        name,
        references,
        precision,
    } = request.uses(target, wanted)?;
    let References {
        mut found,
        unread_files,
        unparsed,
    } = references;
    for file in found.chunk_by_mut(|a, b| a.path == b.path) {
        file.sort_by_key(|reference| reference.within.is_some());
    }
    let mut listing = Listing::default();
    let listed = page.select(&found).take_while(|it| {
        let line = numbered(it.line, &it.text, it.text.find(&name).unwrap_or(0));
        listing.push(
            page.budget,
            &request.show(&it.path),
            it.within.as_deref(),
            &line,
        )
    });
    let shown = listed.count();

    let files = count(found.chunk_by(|a, b| a.path == b.path).count(), "file");
    let total = format!("{} to {name} in {files}", count(found.len(), "reference"));
    let mut summary = match (shown == found.len(), unread_files) {
        (true, 0) if shown == 0 => {
            format!("no references to {name} outside comments, strings and ignored files")
        }
        (true, 0) => total,
        (_, 0) => format!("{shown} of {total}"),
        _ => format!("{shown} of at least {total}, with {unread_files} more that hold the word"),
    };
    summary += &format!(" ({})", precision_note(&precision));
    let next = page.skip.saturating_add(shown);
    if next < found.len() || unread_files > 0 {
        summary += &format!("; {next_call}skip={next} gets the next");
    }
    summary.extend(
        request
            .unparsed_notice(&unparsed)
            .map(|notice| format!("\n{notice}")),
    );
    listing.reply.text += &summary;
    Ok(listing.reply)
}
