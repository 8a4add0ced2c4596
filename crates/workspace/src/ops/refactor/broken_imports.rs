//! Finds the imports that a move has broken, by comparing them before and after.

use std::collections::{BTreeSet, HashMap};

use edit::{Action, EditedFile, Outcome};
use protocol::Omissions;
use syntax::{Dependencies, Direction, Language, Lines, Reference, Spelling};
use vfs::{Location, RelPath};

use super::leftovers::{Leftover, LeftoverKind};
use crate::Request;
use crate::ops::affected::{module_name, note_denied};

/// Of the lines that mention a moved file, those with one of these or with its whole name are shown.
const IMPORT_WORDS: &str =
    "import from require require_once require_relative include include_once use mod source";

/// What leads to and from one file, before it is moved.
pub(super) struct ImportsBefore {
    file: Location,
    pub importers: Vec<RelPath>,
    /// The lines that may load the file, judged by their text.
    possible: Vec<Reference>,
    /// If the file changes its folder, these are its own imports that lead nowhere already.
    unresolved: Option<BTreeSet<String>>,
}

impl Request<'_> {
    pub(super) fn imports_before(
        &self,
        from: &Location,
        to: &Location,
        omitted: &mut Omissions,
    ) -> Option<ImportsBefore> {
        let found = self.imports_of(&from.path, Direction::Reverse)?;
        note_denied(&found, omitted);
        let own = (from.real.parent() != to.real.parent())
            .then(|| self.imports_of(&from.path, Direction::Forward));
        Some(ImportsBefore {
            file: from.clone(),
            importers: found.edges.into_iter().map(|it| it.from).collect(),
            possible: found.possible,
            unresolved: own
                .flatten()
                .map(|it| it.unresolved.into_iter().map(|it| it.import).collect()),
        })
    }

    pub(super) fn broken_imports(
        &self,
        moves: &[ImportsBefore],
        outcome: &Outcome,
    ) -> Vec<Leftover> {
        let now = |path: &RelPath| {
            let is_it = |it: &&EditedFile| matches!(&it.action, Action::MovedFrom(source) if source.path == *path);
            (outcome.files.iter().find(is_it)).map_or(path.clone(), |it| it.location.path.clone())
        };
        let is_edited = |path: &RelPath| outcome.files.iter().any(|it| it.location.path == *path);
        let mut broken = Vec::new();
        let mut add = |path: RelPath, find: &dyn Fn(&str) -> Vec<usize>| {
            let text = self
                .resolve_listed(&path)
                .and_then(|it| self.text_of(&it))
                .unwrap_or_default();
            let lines = Lines::new(&text);
            let leftover = |line| Leftover::at(LeftoverKind::Code, &path, &lines, line);
            broken.extend(find(&text).into_iter().map(leftover));
        };
        // Another file may have taken a moved one's place.
        for before in moves.iter().filter(|it| !it.file.real.exists()) {
            let (old, new) = (&before.file.path, now(&before.file.path));
            let kept =
                (!before.importers.is_empty()).then(|| self.imports_of(&new, Direction::Reverse));
            let kept = BTreeSet::from_iter(
                kept.flatten()
                    .unwrap_or_default()
                    .edges
                    .into_iter()
                    .map(|it| it.from),
            );
            for path in before.importers.iter().map(now) {
                // A script's path is also looked for by its end alone, which a shell does not do.
                let is_script = Language::of(path.as_path()).is_none_or(|it| it.name == "Shell");
                if kept.contains(&path) && (!is_script || is_edited(&path)) {
                    let file = outcome.files.iter().find(|it| it.location.path == path);
                    if let Some(earlier) = file.and_then(|it| it.before.as_deref()) {
                        add(path, &|text| lines_with_replaced_path(old, earlier, text));
                    }
                    continue;
                }
                add(path.clone(), &|text| {
                    let mut found = lines_naming(old, &path, text);
                    // A file that the call edited, and that has lost the name, has dropped its import.
                    found.extend((found.is_empty() && !is_edited(&path)).then_some(1));
                    found
                });
            }
            for used in &before.possible {
                add(now(&used.path), &|text| {
                    let same = text
                        .lines()
                        .zip(1..)
                        .filter(|it| it.0.trim() == used.text.trim());
                    same.map(|it| it.1).collect()
                });
            }
            if let Some(known) = &before.unresolved {
                let own = self
                    .imports_of(&new, Direction::Forward)
                    .unwrap_or_default()
                    .unresolved;
                let lines = own
                    .iter()
                    .filter(|it| !known.contains(&it.import))
                    .map(|it| it.line);
                add(new, &|_| lines.clone().collect());
            }
        }
        broken.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        broken.dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
        broken
    }

    fn imports_of(&self, path: &RelPath, direction: Direction) -> Option<Dependencies> {
        self.symbols().ok()?.dependencies(path, direction, 1).ok()
    }
}

/// Returns the lines of `importer` that seem to import `file`, or else its first mention of that.
fn lines_naming(file: &RelPath, importer: &RelPath, text: &str) -> Vec<usize> {
    let (lines, spelling) = (Lines::new(text), Spelling::of(importer.as_path()));
    let (name, whole) = (
        module_name(file).unwrap_or_default(),
        String::from_utf8_lossy(file.file_name()),
    );
    let mut found = Vec::from_iter(spelling.offsets(text, &name).map(|at| lines.line_at(at)));
    let is_import = |line: &usize| {
        let code = lines.get(*line).trim_start();
        let has = |word: &str| spelling.offsets(code, word).next().is_some();
        (IMPORT_WORDS.split(' ').any(has) || code.contains(&*whole))
            && !["//", "# ", "* "].iter().any(|it| code.starts_with(it))
    };
    match found.iter().any(is_import) {
        true => found.retain(is_import),
        false => found.truncate(1),
    }
    found
}

/// Returns the lines that still quote a path to `file` which an import has given up, as a mock may.
fn lines_with_replaced_path(file: &RelPath, before: &str, after: &str) -> Vec<usize> {
    let name = module_name(file).unwrap_or_default();
    let quoted = |text| {
        str::split(text, ['"', '\'', '`']).filter(|it| it.contains('/') && it.contains(&name))
    };
    let mut lost = HashMap::<_, isize>::new();
    for (text, step) in [(before, 1), (after, -1)] {
        quoted(text).for_each(|path| *lost.entry(path).or_default() += step);
    }
    let is_replaced = |path| lost.get(path).is_some_and(|it| *it > 0);
    let lines = after.lines().zip(1..);
    lines
        .filter(|it| quoted(it.0).any(is_replaced))
        .map(|it| it.1)
        .collect()
}
