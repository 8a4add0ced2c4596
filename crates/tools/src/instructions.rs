//! Delivers nested instruction files, which a client loads only when its own tools touch a file.

use protocol::tools::MAX_REPLY_BYTES;
use vfs::RelPath;
use workspace::Request;

use crate::Memory;
use crate::styled::Styled;

/// A longer file is only named.
const MAX_INLINE_BYTES: usize = 6000;
/// This holds the line that names a file, beside its path.
const WORDING_BYTES: usize = 120;

/// Appends the instructions for `files` that this agent has not had. `shown_whole` are the files
/// that the reply holds already.
pub(crate) fn append(
    request: &Request,
    memory: &Memory,
    files: &[RelPath],
    shown_whole: &[RelPath],
    reply: &mut Styled,
) {
    for file in request
        .instructions_for(files)
        .into_iter()
        .filter(|it| !it.text.trim().is_empty())
    {
        let path = request.show(&file.path);
        // What does not fit at all is left for the next call.
        let Some(left) = MAX_REPLY_BYTES.checked_sub(reply.text.len() + path.len() + WORDING_BYTES)
        else {
            return;
        };
        let is_new = memory
            .instructions
            .lock()
            .insert((request.agent.clone(), file.path.clone()));
        if is_new && !shown_whole.contains(&file.path) {
            reply.end_line();
            reply.append(&Styled::with_first_line(match file.text.len() <= left.min(MAX_INLINE_BYTES) {
                true => format!("==> {path} (instructions that apply to these files)\n{}", file.text),
                false => format!("==> {path} has instructions that apply to these files; read it before you change them"),
            }));
        }
    }
}
