//! Finds the errors that an edit brought in.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use edit::{Action, EditedFile};
use lsp::{Checked, Diagnostic, Edited, Effort, Unavailable};
use protocol::{OmissionReason, Omissions};
use syntax::{ConflictMarker, ErrorKind, SyntaxError, TextEdit};
use vfs::{Location, RelPath};

use super::affected::ChangedText;
use super::importers::ImporterCheck;
use super::syntax_check::{diagnostic, without_masks};
use crate::Request;

/// No further file is parsed after this long.
const PARSING_TIMEOUT: Duration = Duration::from_secs(2);
/// In a larger edit, the other files are parsed whole, within that time.
const MAX_FOLLOWED: usize = 32;
/// An edit checks this many importers.
const MAX_IMPORTERS: usize = 50;

#[derive(Default)]
pub struct EditCheck {
    pub errors: Vec<(RelPath, Diagnostic)>,
    /// The conflict markers that remain in each unmerged file.
    pub markers: Vec<(RelPath, Vec<ConflictMarker>)>,
    pub omitted: Omissions,
    /// The number of files that there was no time to parse.
    pub unparsed: usize,
    /// What a running server said of each file that it was asked about.
    pub answers: Vec<Result<Checked, Unavailable>>,
    /// The importers of the files that a server checked. Their errors are in `errors` too.
    pub importers: ImporterCheck,
    /// How long the servers were given.
    pub wait: Duration,
}

/// The edited files that are known to have no new syntax error, by their real paths.
pub struct SoundFiles(Vec<PathBuf>);

impl Request<'_> {
    /// Brings what is cached of the edited files up to date, where that takes no whole parse. Call
    /// this before anything asks about their new texts.
    pub fn follow_edits(&self, files: &[EditedFile]) -> SoundFiles {
        let syntax = &self.workspace.syntax;
        let sound = parallel::map(&files[..files.len().min(MAX_FOLLOWED)], |file| {
            let edit = TextEdit {
                before: file.before.as_deref()?,
                after: file.after.as_deref()?,
                changed_lines: &file.changed_lines,
            };
            let real = &file.location.real;
            syntax.follow_edit(real, &edit).then(|| real.clone())
        });
        SoundFiles(sound.into_iter().flatten().collect())
    }

    /// Asks the servers that are running already, and parses the files that none of them checked.
    /// A rename gets as long as a question does, since only errors show the uses that a server missed.
    pub fn check_edit(
        &self,
        files: &[&EditedFile],
        sound: &SoundFiles,
        has_rename: bool,
    ) -> EditCheck {
        let (usual, longest) = (self.config.lsp.edit_wait.0, self.config.lsp.wait.0);
        let mut check = EditCheck {
            wait: match has_rename && !usual.is_zero() {
                true => usual.max(longest),
                false => usual,
            },
            ..EditCheck::default()
        };
        let changed: Vec<_> = files
            .iter()
            .filter(|it| it.after.is_some() && it.after != it.before)
            .collect();
        let edited: Vec<_> = changed
            .iter()
            .map(|it| Edited {
                location: &it.location,
                before: it.before.as_deref(),
            })
            .collect();
        let answers = (self.workspace.servers.any_running() && !check.wait.is_zero()).then(|| {
            self.with_servers(|servers, call| servers.new_errors(call, &edited, check.wait))
        });
        let mut answers = answers.and_then(Result::ok).unwrap_or_default().into_iter();
        let (started, mut checked_files) = (Instant::now(), Vec::new());
        for file in changed {
            let answer = answers.next().flatten();
            let path = &file.location.path;
            let markers =
                self.remaining_markers(&file.location, file.after.as_deref().unwrap_or_default());
            let found = match &answer {
                Some(Ok(checked)) => checked.diagnostics.clone(),
                _ if sound.0.contains(&file.location.real) => Vec::new(),
                _ if started.elapsed() > PARSING_TIMEOUT => {
                    check.unparsed += 1;
                    Vec::new()
                }
                _ => match new_syntax_errors(file) {
                    Ok(mut errors) => {
                        errors.retain(|it| {
                            it.kind != ErrorKind::ConflictMarker || markers.is_empty()
                        });
                        errors.into_iter().map(|it| diagnostic(path, it)).collect()
                    }
                    Err(syntax::Error::NoGrammar) => Vec::new(),
                    Err(_) => {
                        check
                            .omitted
                            .add(OmissionReason::TooLargeToCheck, [self.show(path)]);
                        Vec::new()
                    }
                },
            };
            check
                .errors
                .extend(found.into_iter().map(|it| (path.clone(), it)));
            check
                .markers
                .extend((!markers.is_empty()).then(|| (path.clone(), markers)));
            checked_files.extend(matches!(answer, Some(Ok(_))).then_some(*file));
            check.answers.extend(answer);
        }
        if !check.wait.is_zero() && self.workspace.servers.any_running() {
            self.add_importers(&mut check, files, &checked_files);
        }
        check
    }

    fn add_importers(&self, check: &mut EditCheck, all: &[&EditedFile], checked: &[&EditedFile]) {
        let mut changed = Vec::from_iter(checked.iter().map(|it| ChangedText {
            file: &it.location,
            before: it.before.as_deref(),
            after: it.after.as_deref(),
        }));
        let gone = all.iter().filter_map(|it| match &it.action {
            Action::Deleted => Some((&it.location, it)),
            Action::MovedFrom(source) => Some((source, it)),
            _ => None,
        });
        let is_watched = |file: &Location| {
            let is_ready = self.with_servers(|servers, call| servers.is_ready_for(call, file));
            !file.real.exists() && is_ready.unwrap_or(false)
        };
        changed.extend(
            gone.filter(|it| is_watched(it.0))
                .map(|(file, it)| ChangedText {
                    file,
                    before: it.before.as_deref(),
                    after: None,
                }),
        );
        if changed.is_empty() {
            return;
        }
        check.importers =
            (self.check_importers(&changed, Effort::Quick(check.wait), MAX_IMPORTERS))
                .unwrap_or_else(|_| {
                    let mut failed = ImporterCheck::default();
                    let paths = changed.iter().map(|it| self.show(&it.file.path));
                    failed.omitted.add(OmissionReason::UnknownImporters, paths);
                    failed
                });
        for (path, checked) in &check.importers.files {
            let errors = checked.diagnostics.iter();
            check
                .errors
                .extend(errors.map(|it| (path.clone(), it.clone())));
        }
    }
}

fn new_syntax_errors(file: &EditedFile) -> Result<Vec<SyntaxError>, syntax::Error> {
    let [before, after] =
        [&file.before, &file.after].map(|text| without_masks(text.as_deref().unwrap_or_default()));
    syntax::new_syntax_errors(&file.location.real, &before, &after)
}
