//! Words `refs`.

use protocol::{OmissionReason, Omissions};
use syntax::{Reference, References};
use workspace::text::count;
use workspace::{NotExact, Precision, Request, Result, Uses};

use crate::budget::Page;
use crate::listing::{Listing, MAX_LINE_BYTES, numbered};
use crate::omissions;
use crate::styled::Styled;

/// No listed line is shorter than this, which bounds how many a budget can show.
const MIN_LINE_BYTES: usize = 12;
const UNCONFIRMED_HEADING: &str = "==> unconfirmed: the same name, which may or may not mean it";

/// Says which servers answered, or why the answer goes by name.
pub fn precision_note(precision: &Precision, omitted: &Omissions) -> String {
    let mut note;
    match precision {
        Precision::Confirmed {
            servers,
            definitions,
            caveat,
        } => {
            note = match omitted.is_empty() && caveat.is_none() {
                true => omissions::claim("exact", omitted) + ", from ",
                false => "confirmed by ".to_owned(),
            };
            note += &servers.join(" and ");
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
        references:
            References {
                mut found,
                unread_files,
                ..
            },
        mut unconfirmed,
        precision,
        omitted,
    } = request.uses(target, wanted)?;
    // Unconfirmed lines follow all the references, so they wait for the page that ends those.
    let listable = if unread_files == 0 {
        &mut unconfirmed[..]
    } else {
        &mut []
    };
    let list = |lines: &mut [Reference], page: Page, listing: &mut Listing| {
        for file in lines.chunk_by_mut(|a, b| a.path == b.path) {
            file.sort_by_key(|reference| reference.within.is_some());
        }
        let listed = page.select(&*lines).take_while(|it| {
            let line = numbered(it.line, &it.text, it.text.find(&name).unwrap_or(0));
            listing.push(
                page.budget,
                &request.show(&it.path),
                it.within.as_deref(),
                &line,
            )
        });
        listed.count()
    };
    let (mut listing, mut doubtful) = (Listing::default(), Listing::default());
    let shown = list(&mut found, page, &mut listing);
    let rest = Page {
        skip: page.skip.saturating_sub(found.len()),
        limit: page.limit - shown,
        budget: page.budget.saturating_sub(listing.reply.text.len()),
    };
    let has_space = shown == 0 || rest.budget > MAX_LINE_BYTES;
    let shown_doubtful = match page.skip.saturating_add(shown) >= found.len() && has_space {
        true => list(listable, rest, &mut doubtful),
        false => 0,
    };
    if shown_doubtful > 0 {
        listing.reply.append(&Styled::headed(UNCONFIRMED_HEADING));
        listing.reply.append(&doubtful.reply);
    }

    let files = count(found.chunk_by(|a, b| a.path == b.path).count(), "file");
    let total = format!("{} to {name} in {files}", count(found.len(), "reference"));
    let mut summary = match (shown == found.len(), unread_files) {
        (true, 0) if shown == 0 && omitted.is_empty() => omissions::claim(
            &format!("no references to {name} outside comments, strings and ignored files"),
            &omitted,
        ),
        (true, 0) if shown == 0 => format!("no confirmed reference to {name}"),
        (true, 0) => total,
        (_, 0) => format!("{shown} of {total}"),
        _ => format!("{shown} of at least {total}, with {unread_files} more that hold the word"),
    };
    summary += &format!(" ({})", precision_note(&precision, &omitted));
    match unconfirmed.len() {
        0 => {}
        all if all == shown_doubtful => summary += &format!("; {all} unconfirmed"),
        all => summary += &format!("; {shown_doubtful} of {all} unconfirmed"),
    }
    summary += &omissions::suffix(&omitted.without(OmissionReason::UnconfirmedMention));
    let next = page.skip.saturating_add(shown + shown_doubtful);
    if next < found.len() + unconfirmed.len() || unread_files > 0 {
        summary += &format!("; {next_call}skip={next} gets the next");
    }
    listing.reply.text += &summary;
    Ok(listing.reply)
}
