//! What is kept with a command once it has ended.

use vfs::RelPath;

pub type Job = exec::Job<SideEffects>;

pub struct SideEffects {
    /// The files that changed while it ran, or `None` if the change log could not tell.
    pub changed: Option<Vec<RelPath>>,
    /// The protected paths that changed, where the kernel could not prevent it.
    pub protected: exec::ProtectedChanges,
    /// The work that it destroyed.
    pub checkpoint: checkpoint::Report,
    /// The folder that it ran in.
    pub cwd: RelPath,
}
