//! The targets that span files at a revision: `src/@REV`, `*.py@REV` and `#name@REV`.

use vfs::Location;
use workspace::text::count;
use workspace::{Error, Kind, Request, Result, RevisionFiles};

use super::definitions::Definitions;
use super::excerpt::Excerpt;
use super::list::split_glob_with;
use super::map::Map;
use crate::memory::PathList;
use crate::omissions;

pub(super) fn map(request: &Request, folder: &Location, rev: &str) -> Result<Map> {
    let listed = request.list_at(rev, Some(folder), &[])?;
    let sizes = request.sizes_at(&listed)?;
    Ok(Map::at_revision(listed, sizes))
}

/// Lists the files that a caller's glob selects, less those that `exclusions` take out.
pub(crate) fn matching(
    request: &Request,
    glob: &str,
    rev: &str,
    exclusions: &[String],
) -> Result<RevisionFiles> {
    let (folder, glob) = split_glob_with(request, glob, |folder| request.resolve(folder))?;
    request.list_at(rev, folder.as_ref(), &[&[glob], exclusions].concat())
}

pub(super) fn paths(request: &Request, glob: &str, rev: &str) -> Result<PathList> {
    let listed = matching(request, glob, rev, &[])?;
    let rows: Vec<_> = listed
        .all()
        .iter()
        .map(|it| request.show_at(&it.path, rev))
        .collect();
    let (total, skipped) = (
        count(rows.len(), "path"),
        omissions::suffix(&listed.omitted),
    );
    Ok(PathList {
        header: format!("==> {glob}@{rev} ({total}{skipped})"),
        rows,
        next_cursor: None,
    })
}

pub(super) fn definitions(request: &Request, name: &str, rev: &str) -> Result<Definitions> {
    let all = request.definitions_at(name, rev)?;
    if all.found.is_empty() {
        let claim = omissions::claim(&format!("no definition of {name} at {rev}"), &all.omitted);
        return Err(Error::new(
            Kind::NotFound,
            format!("{claim}. Try grep with path @{rev}"),
        ));
    }
    let excerpt = |it: &syntax::Definition| {
        Excerpt::whole(request.document_at(it, rev)).symbol(&it.outline, &it.symbol)
    };
    let caveat = omissions::list(&all.omitted).map(|list| format!("skipped {list}"));
    Ok(Definitions::new(
        name,
        all.found.iter().map(excerpt).collect(),
        caveat,
    ))
}
