//! Language servers, in `doctor` and `status`.

/// Lines for `doctor`. `status` is absent if the daemon does not answer.
pub(crate) fn checks(
    _project: &crate::Project,
    _status: Option<&protocol::methods::daemon::Status>,
) -> Vec<crate::check::Check> {
    Vec::new()
}

/// Lines for `status`, from what a daemon said.
pub(crate) fn summary(_status: &protocol::methods::daemon::Status) -> Vec<String> {
    Vec::new()
}
