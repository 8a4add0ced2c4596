//! Finds the errors that a change has caused in other files.

use lsp::{Checked, Diagnostic, Edited, Effort};
use protocol::{OmissionReason, Omissions};
use syntax::{Lines, Spelling};
use vfs::RelPath;

use super::affected::{ChangedText, module_name};
use crate::{Request, Result};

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
        let mut names = self.changed_names(changed);
        let mut files = self.affected_files(changed, &mut names, effort, &mut check.omitted)?;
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
}
