//! Finds the files that a change may have broken.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use lsp::Effort;
use protocol::{OmissionReason, Omissions};
use syntax::{Dependencies, Direction, Kind, Language, Lines, Project, Spelling, TextSearch};
use vfs::{Location, RelPath};

use crate::{Request, Result};

/// An edit's check goes this many imports away, and a full check this many.
const QUICK_DEPTH: usize = 3;
const FULL_DEPTH: usize = 8;
/// The files of one change are searched for this many changed names.
const MAX_NAMES: usize = 200;
/// This many importers are read for the names under which they pass a change on.
const MAX_RELAYS: usize = 50;
/// A file with one of these stems is imported by its folder's name.
const FOLDER_MODULES: [&str; 3] = ["index", "mod", "__init__"];

/// A changed file. `before` is `None` if it is new, and `after` if it is gone.
pub(super) struct ChangedText<'a> {
    pub file: &'a Location,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

/// The files that import a changed one, directly or not.
#[derive(Default)]
struct Importers {
    direct: Vec<RelPath>,
    indirect: Vec<RelPath>,
}

impl Request<'_> {
    /// Lists the names of the symbols whose text has changed, or that are gone.
    pub(super) fn changed_names(&self, changed: &[ChangedText]) -> Vec<String> {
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

    /// Lists the files to check, first those that mention one of `names`, which gains the names that
    /// pass the change on. A quick check leaves out the indirect importers that mention none.
    pub(super) fn affected_files(
        &self,
        changed: &[ChangedText],
        names: &mut Vec<String>,
        effort: Effort,
        omitted: &mut Omissions,
    ) -> Result<Vec<Location>> {
        let (wait, depth) = match effort {
            Effort::Quick(wait) => (wait, QUICK_DEPTH),
            Effort::Full => (self.config.lsp.wait.0, FULL_DEPTH),
        };
        let mut mentioning = BTreeSet::from_iter(self.files_with_any(names)?);
        let Importers { direct, indirect } =
            self.importers_of_all(changed, &mentioning, (wait, depth), omitted)?;
        if !indirect.is_empty() {
            let relayed = self.relayed_names(direct.iter().chain(&indirect), changed, names);
            mentioning.extend(self.files_with_any(&relayed)?);
            names.extend(relayed);
        }
        let mut ranks = HashMap::new();
        for (path, is_indirect) in
            (indirect.iter().map(|it| (it, true))).chain(direct.iter().map(|it| (it, false)))
        {
            let is_silent = !mentioning.contains(path);
            if !(is_silent && is_indirect && effort != Effort::Full) {
                ranks.insert(path, (is_silent, is_silent && is_indirect));
            }
        }
        ranks.retain(|path, _| changed.iter().all(|it| it.file.path != **path));
        let ranked = BTreeSet::from_iter(ranks.into_iter().map(|(path, rank)| (rank, path)));
        Ok(ranked
            .iter()
            .filter_map(|it| self.resolve_listed(it.1).ok())
            .collect())
    }

    /// No more files' importers are looked up after `wait`.
    fn importers_of_all(
        &self,
        changed: &[ChangedText],
        mentioning: &BTreeSet<RelPath>,
        (wait, depth): (Duration, usize),
        omitted: &mut Omissions,
    ) -> Result<Importers> {
        let (project, started, mut all) = (self.symbols()?, Instant::now(), Importers::default());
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
            let (direct, mut indirect) = match change.after {
                Some(_) => importers_of(&project, path, depth, omitted)?,
                // No import leads to a file that is gone.
                None => {
                    let mut direct = self.files_with_any(module_name(path).as_slice())?;
                    direct.retain(can_import);
                    let mut indirect = Vec::new();
                    for file in direct.iter().take_while(|_| started.elapsed() <= wait) {
                        let (next, further) = importers_of(&project, file, depth - 1, omitted)?;
                        indirect.extend(next.into_iter().chain(further));
                    }
                    (direct, indirect)
                }
            };
            // A folder's files may see each other's names, and every file those of a declaration file.
            let needs_no_import = |it: &&RelPath| {
                language.has_folder_scope() && it.parent() == path.parent()
                    || path.as_bytes().ends_with(b".d.ts")
            };
            indirect.extend(mentioning.iter().filter(needs_no_import).cloned());
            all.direct.extend(direct.into_iter().filter(can_import));
            all.indirect.extend(indirect.into_iter().filter(can_import));
        }
        Ok(all)
    }

    /// Lists the names under which `importers` pass a change on: aliases, and the symbols that have a
    /// changed name anywhere but in a function's body.
    fn relayed_names<'p>(
        &self,
        importers: impl Iterator<Item = &'p RelPath>,
        changed: &[ChangedText],
        names: &[String],
    ) -> Vec<String> {
        let has_default = changed
            .iter()
            .any(|it| it.before.is_some_and(|it| it.contains("export default ")));
        let mut all = Vec::from_iter(
            names
                .iter()
                .cloned()
                .chain(has_default.then(|| "default".to_owned())),
        );
        let known = all.len();
        for path in importers.take(MAX_RELAYS) {
            let Ok(text) = self.resolve_listed(path).and_then(|it| self.text_of(&it)) else {
                continue;
            };
            let spelling = Spelling::of(path.as_path());
            let uses = all
                .iter()
                .flat_map(|name| spelling.offsets(&text, name).map(move |at| (at, name)));
            let uses =
                Vec::from_iter(uses.map(|(at, name)| (at..at + name.len(), name == "default")));
            if uses.is_empty() {
                continue;
            }
            let (outline, lines) = (
                self.outline(path, &text).unwrap_or_default(),
                Lines::new(&text),
            );
            for (bytes, is_keyword) in uses {
                let line = lines.line_at(bytes.start);
                let alias = text[bytes.end..].strip_prefix(" as ");
                let alias = alias
                    .and_then(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_').next());
                let holder = (outline.enclosing(line)).filter(|it| {
                    !is_keyword && (!it.kind.is_callable() || line <= it.signature_end_line)
                });
                let name = alias
                    .or(holder.map(|it| &it.name[..]))
                    .filter(|it| !it.is_empty());
                if let Some(name) = name.filter(|name| {
                    all.len() < known + MAX_NAMES && !all.iter().any(|it| it == name)
                }) {
                    all.push(name.to_owned());
                }
            }
        }
        all.split_off(known)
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
    note_denied(&found, omitted);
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

/// Several walks may pass the same denied files, so the largest count stands.
pub(super) fn note_denied(found: &Dependencies, omitted: &mut Omissions) {
    let known = omitted.count(OmissionReason::Denied);
    omitted.add_unnamed(OmissionReason::Denied, found.denied.saturating_sub(known));
}

/// Returns the word by which imports name a file.
pub(super) fn module_name(path: &RelPath) -> Option<String> {
    let stem = path.as_path().file_name()?.to_str()?.split('.').next()?;
    let folder = path
        .as_path()
        .parent()
        .and_then(|it| it.file_name()?.to_str());
    let is_package =
        Language::of(path.as_path()).is_some_and(|it| ["Go", "Terraform"].contains(&it.name));
    let name = folder
        .filter(|_| is_package || FOLDER_MODULES.contains(&stem))
        .unwrap_or(stem);
    (!name.is_empty()).then(|| name.to_owned())
}
