//! Masks the results that do not come from the project's files, which `vfs` masks itself.

use std::borrow::Cow;
use std::sync::Arc;

use git::{BlameHunk, Commit, Diff};
use registry::Outcome;
use secrets::{MARKER_START, Masker};
use serde_json::Value;

use crate::{Error, Kind, Request, Result};

impl Request<'_> {
    /// Returns the secrets known now, which include those that this request's commands added.
    pub fn masker(&self) -> Masker {
        self.workspace.secrets.latest()
    }

    /// Masks every string in the JSON that starts at `start`.
    pub fn mask_json(&self, buffer: &mut Vec<u8>, start: usize) -> Result<()> {
        let masker = self.masker();
        // Each value is also known as JSON spells it, so most results need no parsing.
        if masker.find(&buffer[start..]).is_empty() {
            return Ok(());
        }
        let failed = |error| Error::new(Kind::Internal, format!("cannot mask the result: {error}"));
        let mut result = serde_json::from_slice(&buffer[start..]).map_err(failed)?;
        mask_strings(&masker, &mut result);
        buffer.truncate(start);
        serde_json::to_writer(buffer, &result).map_err(failed)
    }

    /// Reads part of a file of the registry's tree. Its secrets are overwritten, so that offsets
    /// and sizes stay right.
    pub fn registry_read(
        &self,
        mount: &str,
        path: &str,
        offset: u64,
        length: usize,
    ) -> Result<Vec<u8>> {
        let masker = self.masker();
        let before = offset.min(masker.longest() as u64) as usize;
        let widened = length.saturating_add(before + masker.longest());
        let mut bytes = self
            .registry_tree(mount)
            .read(path, offset - before as u64, widened)?;
        masker.overwrite(&mut bytes);
        bytes.drain(..before.min(bytes.len()));
        bytes.truncate(length);
        Ok(bytes)
    }

    /// Refuses to write back what [`Self::registry_read`] has masked.
    pub fn check_unmasked(&self, path: &str, data: &[u8]) -> Result<()> {
        if self.masker().is_empty() || memchr::memmem::find(data, MARKER_START.as_bytes()).is_none()
        {
            return Ok(());
        }
        let message = format!(
            "the data for {path} holds a marker in place of a secret, so it was not written. Write the value itself"
        );
        Err(Error::bad_params(message))
    }

    pub(super) fn masked_diff(&self, mut diff: Diff) -> Diff {
        let masker = &self.policy().masker;
        let patches = diff
            .files
            .iter_mut()
            .filter_map(|it| it.patch.as_mut().ok());
        for patch in patches.filter(|_| !masker.is_empty()) {
            let masked = masker.bytes(patch);
            let mut trimmed = Vec::with_capacity(masked.len());
            for line in masked.split_inclusive(|&byte| byte == b'\n') {
                // Git has cut the line that a hunk's header quotes.
                match line.strip_suffix(b"\n").filter(|it| it.starts_with(b"@@ ")) {
                    Some(header) => trimmed.extend([masker.trim_cut_end(header), b"\n"].concat()),
                    None => trimmed.extend_from_slice(line),
                }
            }
            *patch = trimmed;
        }
        diff
    }

    pub(super) fn masked_blame(&self, mut hunks: Vec<BlameHunk>) -> Vec<BlameHunk> {
        for commit in hunks.iter_mut().filter_map(|it| it.commit.as_mut()) {
            if let Cow::Owned(subject) = self.policy().masker.text(&commit.subject) {
                Arc::make_mut(commit).subject = subject;
            }
        }
        hunks
    }

    /// Masks what a handler gave, which may hold a secret that it has only just written.
    pub(super) fn masked_outcome(&self, mut outcome: Outcome) -> Outcome {
        let masker = self.workspace.secrets.refresh(None);
        match &mut outcome {
            Ok(output) => vfs::text::mask(&masker, output),
            Err(failure) => {
                masker.mask_text(&mut failure.message);
                vfs::text::mask(&masker, &mut failure.stdout);
            }
        }
        outcome
    }

    pub(super) fn mask_commit(&self, commit: &mut Commit) {
        self.policy().masker.mask_text(&mut commit.subject);
        self.policy().masker.mask_text(&mut commit.body);
    }
}

fn mask_strings(masker: &Masker, value: &mut Value) {
    match value {
        Value::String(text) => masker.mask_text(text),
        Value::Array(items) => items.iter_mut().for_each(|it| mask_strings(masker, it)),
        Value::Object(fields) => fields.values_mut().for_each(|it| mask_strings(masker, it)),
        _ => {}
    }
}
