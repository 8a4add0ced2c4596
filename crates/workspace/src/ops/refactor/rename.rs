//! Works out a rename: by a language server, or else by name where that has one definition.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use edit::{FileRewrite, Rewrite};
use lsp::{Refactoring, Refusal, Unavailable};
use protocol::Omissions;
use syntax::{Definition, Language, Lines, Spelling};
use vfs::{Location, RelPath};

use super::leftovers::Leftover;
use crate::ops::affected::importers_of;
use crate::{Error, Kind, Request, Result};

/// A rename is tried on the importers of this many changed files, up to this many imports away.
const MAX_IMPORTED_FILES: usize = 100;
const MAX_IMPORT_DEPTH: usize = 8;
/// A package manager owns what is in these folders.
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "dist-packages"];

pub struct Renamed {
    pub old: String,
    pub new: String,
    pub places: usize,
    /// The server that worked it out, or why it went by name.
    pub server: Result<String, Unavailable>,
    /// The server's own warning that it may have missed some places.
    pub caveat: Option<String>,
    /// The lines that still have the old name, except those known to mean another symbol.
    pub leftovers: Vec<Leftover>,
    /// The lines on which a member was renamed by name, after a receiver of an unknown type.
    pub guesses: Vec<(RelPath, usize)>,
    /// A line of each other member that was renamed too, since the types would otherwise not match.
    pub followed: Vec<(RelPath, usize)>,
    pub omitted: Omissions,
}

pub(super) struct RenamePlan {
    result: Renamed,
    file: Location,
    language: Option<&'static Language>,
    changed: BTreeSet<String>,
    /// The folders that a module's files move out of.
    vacated: Vec<PathBuf>,
}

impl RenamePlan {
    /// Each rename is checked for collisions alone, so two must not give one file the same name.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.result.new == other.result.new
            && self.result.old != other.result.old
            && !self.changed.is_disjoint(&other.changed)
    }

    /// Drops the changes that an earlier rename of the call makes too, as it does for a member that
    /// it had to take along. Fails if the two change one place differently.
    pub fn drop_repeated(&mut self, own: &mut Rewrite, earlier: &Rewrite) -> Result<()> {
        for file in &mut own.files {
            let Some(other) = earlier.files.iter().find(|it| it.path == file.path) else {
                continue;
            };
            file.changes.retain(|it| !other.changes.contains(it));
            let is_taken = |at| other.changes.iter().any(|it| it.0.start == at);
            if let Some((range, _)) = file.changes.iter().find(|it| is_taken(it.0.start)) {
                let (old, line) = (
                    &self.result.old,
                    Lines::new(&file.text).line_at(range.start),
                );
                let message = format!(
                    "an earlier edit gives {old} at {}:{line} another name, and the two must match",
                    file.path
                );
                return Err(Error::new(Kind::Conflict, message));
            }
        }
        own.files.retain(|it| !it.changes.is_empty());
        self.result.places = own.files.iter().map(|it| it.changes.len()).sum();
        if own.files.is_empty() {
            self.result.followed.clear();
        }
        Ok(())
    }

    pub fn describe(&self) -> String {
        format!("{} to {}", self.result.old, self.result.new)
    }
}

impl Request<'_> {
    pub(super) fn plan_rename(
        &self,
        target: &str,
        new: &str,
        has_other_edits: bool,
    ) -> Result<(RenamePlan, Rewrite)> {
        let project = self.symbols()?;
        let subject = self.subject(&project, target)?;
        let new = self.checked_name(&project, &subject, target, new)?;
        let spelling = Spelling::of_text(&subject.file.real, &subject.text);
        let mentions = project.files_with(&subject.name, spelling)?;
        let rivals = project.files_with(new, spelling)?;
        let rename = lsp::Rename {
            file: &subject.file,
            text: &subject.text,
            offset: subject.offset,
            old: &subject.name,
            new,
            mentions: &mentions,
            rivals: &rivals,
            is_member: subject.may_be_member(&project),
            has_other_edits,
            importers: &|files| self.all_importers(files).unwrap_or_default(),
            outline: &|file, text| self.outline(&file.path, text).unwrap_or_default(),
        };
        // A view that is held while a server loads would make each change copy the file set.
        drop(project);
        let answer = match subject
            .definition
            .as_ref()
            .is_some_and(Definition::is_fixture)
        {
            true => Err(Unavailable {
                server: "no language server".into(),
                reason: lsp::Reason::Failed("follows a fixture to its tests".into()),
            }),
            false => self.with_servers(|servers, call| servers.rename(call, &rename))?,
        };
        self.check_cancelled()?;
        let (mut vacated, mut caveat, mut guesses) = (Vec::new(), None, Vec::new());
        let mut followed = Vec::new();
        let (server, mut rewrite) = match answer {
            Ok(Ok(refactoring)) => {
                followed.clone_from(&refactoring.followed);
                caveat.clone_from(&refactoring.caveat);
                vacated.extend(refactoring.moves.iter().map(|it| it.0.clone()));
                let (server, mut rewrite) =
                    (refactoring.server.clone(), self.rewrite_of(refactoring)?);
                if let Some(definition) = &subject.definition {
                    self.add_unresolved_uses(definition, new, &mut rewrite)?;
                }
                (Ok(server), rewrite)
            }
            Ok(Err((server, refusal))) => return Err(self.refusal(&server, refusal, new)),
            Err(why) if matches!(why.reason, lsp::Reason::Loading(_) | lsp::Reason::Busy) => {
                return Err(Error::new(Kind::Timeout, why));
            }
            Err(why) => {
                let rewrite = self.rename_by_name(&subject, new, &why, &mut guesses)?;
                (Err(why), rewrite)
            }
        };
        self.check_imports(&subject, new, &rewrite)?;
        self.check_initial(&subject, new, &rewrite)?;
        rewrite.name = Some(subject.name.clone());
        let plan = RenamePlan {
            result: Renamed {
                old: subject.name,
                new: new.to_owned(),
                places: rewrite.files.iter().map(|it| it.changes.len()).sum(),
                server,
                caveat,
                leftovers: Vec::new(),
                guesses,
                followed,
                omitted: Omissions::default(),
            },
            language: Language::of_text(&subject.file.real, &subject.text),
            file: subject.file,
            changed: rewrite.files.iter().map(|it| it.path.clone()).collect(),
            vacated,
        };
        Ok((plan, rewrite))
    }

    pub(super) fn finish_rename(&self, plan: RenamePlan) -> Renamed {
        plan.vacated.iter().for_each(|it| remove_if_empty(it));
        let mut result = plan.result;
        let asked = result.server.is_ok();
        (result.leftovers, result.omitted) =
            self.leftovers(&result.old, (&plan.file, plan.language), asked);
        result
    }

    /// Lists the files that import any of `files`, directly or not, the nearest first.
    fn all_importers(&self, files: &[RelPath]) -> Result<Vec<RelPath>> {
        let (project, mut omitted) = (self.symbols()?, Omissions::default());
        let (mut direct, mut indirect) = (Vec::new(), Vec::new());
        for file in files.iter().take(MAX_IMPORTED_FILES) {
            let found = importers_of(&project, file, MAX_IMPORT_DEPTH, &mut omitted)?;
            direct.extend(found.0);
            indirect.extend(found.1);
        }
        direct.append(&mut indirect);
        let mut seen = BTreeSet::new();
        direct.retain(|it| seen.insert(it.clone()));
        Ok(direct)
    }

    fn refusal(&self, server: &str, refusal: Refusal, new: &str) -> Error {
        match refusal {
            Refusal::Server(message) => Error::new(
                Kind::Conflict,
                format!("{server} {}", message.trim_end_matches('.')),
            ),
            Refusal::Collision(path, line) => self.collision(new, &path, line),
            Refusal::NewError {
                path,
                line,
                message,
            } => {
                let (path, message) = (self.show(&path), message.trim_end_matches('.'));
                let message = format!(
                    "{server} would then report at {path}:{line}: {message}. No further renaming \
                     removes that, so send the rename together with the edits that do"
                );
                Error::new(Kind::Conflict, message)
            }
            Refusal::Policy(vfs::Error::OutsideRoot { path, .. }) => {
                let message =
                    format!("the rename would change {path}, which lies outside the project");
                Error::new(Kind::OutsideRoot, message)
            }
            Refusal::Policy(error) => error.into(),
        }
    }

    /// Turns a server's changes into the editor's. A folder moves file by file.
    pub(super) fn rewrite_of(&self, refactoring: Refactoring) -> Result<Rewrite> {
        let mut rewrite = Rewrite::default();
        for it in refactoring.files {
            let path = self.show(&it.file.path);
            let mut folders = it.file.path.as_path().iter();
            if folders.any(|folder| PACKAGE_FOLDERS.iter().any(|it| folder == *it)) {
                let message = format!("this would change {path}, which belongs to a dependency");
                return Err(Error::new(Kind::Denied, message));
            }
            rewrite.files.push(FileRewrite {
                path,
                text: it.text,
                changes: it.changes,
            });
        }
        for (from, to) in refactoring.moves.iter().filter(|it| it.0.exists()) {
            let shown = |path: &Path| Ok::<_, Error>(self.show(&self.vfs.resolve_path(path)?.path));
            shown(from)?;
            let walk = ignore::WalkBuilder::new(from)
                .standard_filters(false)
                .build();
            let files = walk
                .flatten()
                .filter(|it| it.file_type().is_some_and(|it| !it.is_dir()));
            for file in files.take(edit::MAX_FILES) {
                let rest = file.path().strip_prefix(from).into_iter().flatten();
                let target = PathBuf::from_iter(to.iter().chain(rest));
                rewrite.moves.push((shown(file.path())?, shown(&target)?));
            }
        }
        Ok(rewrite)
    }
}

/// Removes a folder that holds nothing but empty folders.
fn remove_if_empty(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())) {
        remove_if_empty(&entry.path());
    }
    let _ = std::fs::remove_dir(folder);
}
