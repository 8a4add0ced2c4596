//! Remembers where edits went, so that an undo without a transaction follows the last one.

use std::sync::Arc;

use protocol::methods::edit::EditReply;
use protocol::methods::mcp::{Content, ToolReply};
use protocol::tools::NO_CHANGE;

use crate::daemon::Daemon;

/// Those not undone, the latest last. The `edit` tool does not tell its transactions.
#[derive(Default)]
pub(crate) struct Edits(Vec<(Arc<Daemon>, Option<String>)>);

impl Edits {
    pub(crate) fn last_daemon(&self) -> Option<&Arc<Daemon>> {
        self.0.last().map(|(daemon, _)| daemon)
    }

    /// For any call that succeeded and was no undo.
    pub(crate) fn note_call(&mut self, daemon: Arc<Daemon>, tool: &str, reply: &ToolReply) {
        let Some(Content::Text { text }) = reply.content.first() else {
            return;
        };
        match tool {
            "edit" if !text.trim_end().ends_with(NO_CHANGE) => self.0.push((daemon, None)),
            "fs_edit" | "fs_apply_patch" => {
                let reply = serde_json::from_str::<EditReply>(text).ok();
                self.0.extend(
                    reply
                        .and_then(|it| it.transaction)
                        .map(|id| (daemon, Some(id))),
                );
            }
            _ => {}
        }
    }

    pub(crate) fn note_undo(&mut self, daemon: &Arc<Daemon>, transaction: Option<&str>) {
        let is_meant = |(other, id): &(Arc<Daemon>, Option<String>)| {
            Arc::ptr_eq(other, daemon) && transaction.zip(id.as_deref()).is_none_or(|(a, b)| a == b)
        };
        if let Some(index) = self.0.iter().rposition(is_meant) {
            self.0.remove(index);
        }
    }
}
