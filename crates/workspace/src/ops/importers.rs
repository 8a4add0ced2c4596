//! Finds the files that a change may have broken, and the errors that it caused in them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use lsp::{Checked, Diagnostic, Edited, Effort};
use protocol::{OmissionReason, Omissions};
use syntax::{Direction, Kind, Language, Lines, Project, Spelling, TextSearch};
use vfs::{Location, RelPath};

use crate::{Request, Result};

/// A file that is this many imports away still counts if it mentions a changed symbol.
const MAX_DEPTH: usize = 3;
/// The files of one change are searched for this many changed names.
const MAX_NAMES: usize = 200;
/// A file with one of these stems is imported by its folder's name.
const FOLDER_MODULES: [&str; 3] = ["index", "mod", "__init__"];

/// A changed file. `before` is `None` if it is new, and `after` if it is gone.
pub(super) struct ChangedText<'a> {
    pub file: &'a Location,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

#[derive(Default)]
pub struct ImporterCheck {
    /// The importers that a server checked, with the errors that the change may have caused there.
    pub files: Vec<(RelPath, Checked)>,
    /// The number of errors that those files have without the change too.
    pub older_errors: usize,
    pub omitted: Omissions,
}

impl Request<'_> {
    /// Checks at most `limit` importers, first those that mention a changed symbol.
    pub(super) fn check_importers(
        &self,
        changed: &[ChangedText],
        effort: Effort,
        limit: usize,
    ) -> Result<ImporterCheck> {
        let mut check = ImporterCheck::default();
        let names = self.changed_names(changed);
        let wait = match effort {
            Effort::Quick(wait) => wait,
            Effort::Full => self.config.lsp.wait.0,
        };
        let mut files = self.affected_files(changed, &names, wait, &mut check.omitted)?;
        if files.is_empty() {
            return Ok(check);
        }
        let mut unchecked = Vec::new();
        let edited = Vec::from_iter(changed.iter().map(|it| Edited {
            location: it.file,
            before: it.before.filter(|_| it.after.is_some()),
        }));
        let (failing, earlier) = self.with_servers(|servers, call| {
            let excess = files.split_off(files.len().min(limit));
            let (answers, mut failing) = (servers.errors(call, &files, effort), Vec::new());
            for (file, answer) in files.into_iter().zip(answers) {
                match answer {
                    Ok(checked) if checked.diagnostics.is_empty() => {
                        check.files.push((file.path, checked))
                    }
                    Ok(checked) => failing.push((file, checked)),
                    Err(_) => unchecked.push(file),
                }
            }
            unchecked.extend(excess);
            let files = Vec::from_iter(failing.iter().map(|it| it.0.clone()));
            (
                failing,
                servers.earlier_errors(call, &edited, &files, effort),
            )
        })?;
        let removed = changed.iter().filter(|it| it.after.is_none());
        let is_any_gone = removed.clone().next().is_some();
        let removed = Vec::from_iter(removed.filter_map(|it| module_name(&it.file.path)));
        for ((file, mut checked), earlier) in failing.into_iter().zip(earlier) {
            let text = self.text_of(&file).unwrap_or_default();
            let (lines, spelling) = (Lines::new(&text), Spelling::of(&file.real));
            let total = checked.diagnostics.len();
            checked.diagnostics.retain(|error: &Diagnostic| {
                let has = |name: &str| {
                    let texts = [lines.get(error.line), &error.message];
                    texts
                        .iter()
                        .any(|it| spelling.offsets(it, name).next().is_some())
                };
                let is_likely = || effort == Effort::Full || names.iter().any(|it| has(it));
                // A server cannot be shown a file that is gone, so its earlier errors include all
                // that the loss has caused.
                removed.iter().any(|it| has(it))
                    || match &earlier {
                        Some(earlier) => !earlier.contains(error) || is_any_gone && is_likely(),
                        None => is_likely(),
                    }
            });
            check.older_errors += total - checked.diagnostics.len();
            check.files.push((file.path, checked));
        }
        check.files.sort_by(|a, b| a.0.cmp(&b.0));
        let unchecked = unchecked.iter().map(|it| self.show(&it.path));
        (check.omitted).add(OmissionReason::UncheckedImporter, unchecked);
        Ok(check)
    }

    /// Lists the names of the symbols whose text has changed, or that are gone.
    fn changed_names(&self, changed: &[ChangedText]) -> Vec<String> {
        let mut names = BTreeSet::new();
        for change in changed {
            let [before, after] = [change.before, change.after].map(Option::unwrap_or_default);
            let [old, new] =
                [before, after].map(|it| self.outline(&change.file.path, it).unwrap_or_default());
            let kept = new
                .symbols()
                .iter()
                .filter_map(|it| after.get(it.bytes.clone()));
            let kept = HashSet::<_>::from_iter(kept);
            let symbols = old.symbols().iter().filter(|it| {
                let is_kept = before
                    .get(it.bytes.clone())
                    .is_some_and(|it| kept.contains(it));
                !is_kept && (it.kind.is_definition() || it.kind == Kind::Declaration)
            });
            names.extend(symbols.map(|it| it.name.clone()));
        }
        names.into_iter().take(MAX_NAMES).collect()
    }

    /// Lists the direct importers, and the files that reach a changed file in other ways and mention
    /// one of `names`. No more files' importers are looked up after `wait`.
    fn affected_files(
        &self,
        changed: &[ChangedText],
        names: &[String],
        wait: Duration,
        omitted: &mut Omissions,
    ) -> Result<Vec<Location>> {
        let (project, started) = (self.symbols()?, Instant::now());
        let mentioning = BTreeSet::from_iter(self.files_with_any(names)?);
        let mut ranks = HashMap::new();
        for change in changed {
            let path = &change.file.path;
            let Some(language) = Language::of(path.as_path()).filter(|it| it.is_code()) else {
                continue;
            };
            if started.elapsed() > wait {
                omitted.add(OmissionReason::UnknownImporters, [self.show(path)]);
                continue;
            }
            let can_import = |it: &RelPath| {
                Language::of(it.as_path()).is_some_and(|it| it.imports_from(language))
            };
            let (mut direct, mut indirect) = match change.after {
                Some(_) => importers_of(&project, path, MAX_DEPTH, omitted)?,
                // No import leads to a file that is gone.
                None => {
                    let mut direct = self.files_with_any(module_name(path).as_slice())?;
                    direct.retain(can_import);
                    let mut indirect = Vec::new();
                    for file in direct.iter().take_while(|_| started.elapsed() <= wait) {
                        let (next, further) = importers_of(&project, file, MAX_DEPTH - 1, omitted)?;
                        indirect.extend(next.into_iter().chain(further));
                    }
                    (direct, indirect)
                }
            };
            if language.has_folder_scope() {
                indirect.extend(
                    mentioning
                        .iter()
                        .filter(|it| it.parent() == path.parent())
                        .cloned(),
                );
            }
            direct.extend(indirect.into_iter().filter(|it| mentioning.contains(it)));
            direct.retain(can_import);
            ranks.extend(
                direct
                    .into_iter()
                    .map(|it| (it.clone(), !mentioning.contains(&it))),
            );
        }
        ranks.retain(|path, _| changed.iter().all(|it| it.file.path != *path));
        let ranked = BTreeSet::from_iter(ranks.into_iter().map(|(path, rank)| (rank, path)));
        Ok(ranked
            .iter()
            .filter_map(|it| self.resolve_listed(&it.1).ok())
            .collect())
    }

    fn files_with_any(&self, words: &[String]) -> Result<Vec<RelPath>> {
        let mut files = Vec::new();
        for batch in words.chunks(64) {
            let any = Vec::from_iter(batch.iter().map(|it| regex::escape(it))).join("|");
            let pattern = format!(r"(?-u:\b{{start-half}})(?:{any})(?-u:\b{{end-half}})");
            files.extend(self.project_search().files(&pattern)?);
        }
        Ok(files)
    }
}

/// Returns the files that import `path` or may do so, and those that are up to `depth` imports away.
pub(super) fn importers_of(
    project: &Project,
    path: &RelPath,
    depth: usize,
    omitted: &mut Omissions,
) -> Result<(Vec<RelPath>, Vec<RelPath>)> {
    let found = project.dependencies(path, Direction::Reverse, depth)?;
    let denied = found
        .denied
        .saturating_sub(omitted.count(OmissionReason::Denied));
    omitted.add_unnamed(OmissionReason::Denied, denied);
    let (direct, indirect): (Vec<_>, Vec<_>) =
        found.edges.into_iter().partition(|it| it.to == *path);
    let doubtful = (found.unresolved.into_iter().map(|it| it.path))
        .chain(found.possible.into_iter().map(|it| it.path))
        .chain(found.unparsed);
    let indirect = indirect.into_iter().map(|it| it.from).chain(doubtful);
    Ok((
        direct.into_iter().map(|it| it.from).collect(),
        indirect.collect(),
    ))
}

/// Returns the word by which imports name a file.
pub(super) fn module_name(path: &RelPath) -> Option<String> {
    let stem = path.as_path().file_name()?.to_str()?.split('.').next()?;
    let folder = path
        .as_path()
        .parent()
        .and_then(|it| it.file_name()?.to_str());
    let name = folder
        .filter(|_| FOLDER_MODULES.contains(&stem))
        .unwrap_or(stem);
    (!name.is_empty()).then(|| name.to_owned())
}
