//! What is kept with a command while it runs, and once it has ended.

use parking_lot::Mutex;
use vfs::RelPath;

pub type Job = exec::Job<JobContext, SideEffects>;

pub struct JobContext {
    pub argv: Vec<String>,
    /// Whether it was started in a read-only turn, and so cannot write the project.
    pub(crate) is_read_only: bool,
    /// The latest input, for as long as a shell would wait for the rest of its command.
    pub(crate) unfinished_input: Mutex<String>,
}

pub struct SideEffects {
    /// The files that differ from what they were at its start, or `None` if the change log could not tell.
    pub changed: Option<Vec<RelPath>>,
    /// The protected paths that changed, where the kernel could not prevent it.
    pub protected: exec::ProtectedChanges,
    /// The work that it destroyed.
    pub checkpoint: checkpoint::Report,
    /// The folder that it ran in.
    pub cwd: RelPath,
}

impl JobContext {
    /// Returns the script, or else the program and its arguments as a shell would take them.
    pub fn command(&self) -> String {
        match &self.argv[..] {
            [_, flag, end, script] if flag == "-c" && end == "--" => script.clone(),
            argv => Vec::from_iter(argv.iter().map(|it| policy::shell_word(it))).join(" "),
        }
    }
}
