//! Finds a renamed member that overrides one of a dependency, which would go on calling the old name.
//!
//! No server reports the loss of an override. So the old name is looked up on the member's class,
//! in a text that has the rename and one more line.

use std::sync::Arc;

use syntax::{Kind, Symbol};
use vfs::RelPath;

use super::changes::{FileChanges, Refusal};
use super::request::Rename;
use crate::error::Reason;
use crate::meanings;
use crate::session::Session;
use crate::spec::Toolchain;

pub(super) fn find(
    session: &mut Session,
    rename: &Rename,
    files: &[FileChanges],
) -> Result<Option<Refusal>, Reason> {
    let to_member = match session.spec.toolchain {
        Toolchain::Python => ".",
        _ => ".prototype.",
    };
    let (mut texts, mut probes) = (FileChanges::texts_for(session, files), Vec::new());
    for (file, text) in &mut texts {
        let Some(changed) = files.iter().find(|it| it.file.real == file.real) else {
            continue;
        };
        let outline = (rename.outline)(file, &changed.text);
        let is_renamed = |it: &&Symbol| changed.changes_at(it.name_offset);
        let (mut probed, mut places) = (text.to_string(), Vec::new());
        for member in outline.symbols().iter().filter(is_renamed) {
            if let Some(class) = outline.parent(member).filter(|it| it.kind == Kind::Class) {
                probed += &format!("\n{}{to_member}", outline.qualified_name(class));
                places.push((probed.len(), member.name_line));
                probed += rename.old;
            }
        }
        *text = Arc::from(probed);
        let index = session.line_index(text);
        probes.extend((places.into_iter()).map(|(at, line)| (*file, index.position(at), line)));
    }
    if probes.is_empty() {
        return Ok(None);
    }
    session.with_texts(&texts, |session| {
        for (file, position, line) in probes {
            let found = meanings::definitions(session, file, position)?;
            let mut paths = found
                .iter()
                .map(|it| RelPath::within(session.vfs.root(), &it.0));
            if paths.any(|it| !rename.mentions.contains(&it)) {
                let (path, old) = (session.vfs.show(&file.path), rename.old);
                return Ok(Some(Refusal::Server(format!(
                    "finds that {old} at {path}:{line} overrides a member of a dependency, which \
                     would no longer reach it"
                ))));
            }
        }
        Ok(None)
    })
}
