//! The `find` tool. It shows the likeliest code in full, and lists the runners-up.

mod selection;

use protocol::tools::FindArguments;
use protocol::{OmissionReason, Omissions};
use syntax::Definition;
use vfs::{Location, RelPath};
use workspace::{Error, Request, Result, Target};

use self::selection::{Selection, unit_of};
use crate::read::split_glob;
use crate::styled::Styled;
use crate::{Memory, budget, instructions, omissions, related};

const DEFAULT_TOKENS: usize = 4500;
const MAX_HITS: usize = 60;
const MAX_RUNNERS_UP: usize = 8;
/// The best symbol comes with its neighbours if it is at least this likely.
const MIN_FOLLOWED_SCORE: f32 = 0.25;
/// The runners-up get one part in this many of the budget, and whatever the bodies leave.
const LIST_SHARE: usize = 14;

pub(crate) fn tool(
    request: &Request,
    memory: &Memory,
    arguments: &FindArguments,
) -> Result<Styled> {
    let (path, globs) = scope(request, arguments)?;
    let ranking = request.find(&arguments.query, path.as_ref(), &globs, MAX_HITS)?;
    if ranking.hits.is_empty() {
        let place = path.map_or(String::new(), |it| {
            format!(" in {}", request.show(&it.path))
        });
        let claim = omissions::claim(
            &format!("no word of the query occurs{place}"),
            &ranking.omitted,
        );
        return Ok(format!("{claim}. Try other words, or grep for part of one").into());
    }
    let budget = budget::bytes(arguments.max, DEFAULT_TOKENS);
    let selection = Selection::new(
        request,
        &ranking.hits,
        budget - budget / LIST_SHARE,
        arguments.max.is_some(),
    );
    let mut reply = Styled::default();
    for entry in &selection.shown {
        reply.append(&entry.quote(request).render(request, memory));
        reply.end_line();
    }
    let others = selection.others.iter().take(MAX_RUNNERS_UP);
    let rows = Vec::from_iter(others.map(|it| it.row(request)));
    let fits = |row: &String| reply.text.is_empty() || reply.text.len() + row.len() < budget;
    if rows.first().is_some_and(fits) {
        reply.append(&Styled::headed("==> also likely, not shown"));
        budget::push_lines(&mut reply.text, budget, rows);
    }
    reply.append(&neighbours(
        request,
        &selection,
        budget.saturating_sub(reply.text.len()),
    ));
    reply.text.extend(caveat(ranking.omitted));
    let files = selection
        .shown
        .iter()
        .map(|it| it.hit.file.location.path.clone());
    instructions::append(request, memory, &Vec::from_iter(files), &[], &mut reply);
    Ok(reply)
}

/// Returns the folder or file to search, and the glob if `path` is one.
fn scope(request: &Request, arguments: &FindArguments) -> Result<(Option<Location>, Vec<String>)> {
    let Some(path) = arguments.path.as_deref().filter(|it| !it.is_empty()) else {
        return Ok((request.own_folder()?, Vec::new()));
    };
    match request.target(path)? {
        Target::Path {
            location,
            rev: None,
            part: None,
        } => Ok((Some(request.existing(location)?), Vec::new())),
        Target::Glob(glob) => split_glob(request, &glob).map(|(folder, glob)| (folder, vec![glob])),
        _ => Err(Error::bad_params(format!(
            "find takes a current file, a folder or a glob as its path, which {path} is not. grep takes the others"
        ))),
    }
}

/// Words what the best symbol uses, and who uses it, if it stands out from the rest.
fn neighbours(request: &Request, selection: &Selection, limit: usize) -> Styled {
    let best = selection.shown.first().map(|it| it.hit);
    let definition = best
        .filter(|it| it.score >= MIN_FOLLOWED_SCORE)
        .and_then(|hit| {
            Some(Definition {
                path: hit.file.location.path.clone(),
                text: hit.file.text.clone(),
                outline: hit.outline.clone()?,
                symbol: unit_of(hit)?.clone(),
            })
        });
    let is_shown = |path: &RelPath, line| {
        (selection.shown.iter()).any(|it| it.hit.file.location.path == *path && it.shows(line))
    };
    related::render(request, &Vec::from_iter(&definition), is_shown, limit)
}

/// A ranking never claims to be complete, so it names only what may have held a better answer.
fn caveat(omitted: Omissions) -> Option<String> {
    let omitted = omitted.without(OmissionReason::Binary);
    omissions::list(&omitted).map(|list| format!("[skipped {list}]"))
}
