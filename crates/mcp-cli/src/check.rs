//! One line of `mcp-cli doctor`.

use std::fmt;

use crate::paint;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Ok,
    /// It works, but worse than it could.
    Warn,
    Fail,
}

pub(crate) struct Check {
    verdict: Verdict,
    name: String,
    detail: String,
}

impl Check {
    pub(crate) fn ok(name: impl ToString, detail: impl ToString) -> Self {
        Self {
            verdict: Verdict::Ok,
            name: name.to_string(),
            detail: detail.to_string(),
        }
    }

    /// `detail` names the fix.
    pub(crate) fn warn(name: impl ToString, detail: impl ToString) -> Self {
        Self {
            verdict: Verdict::Warn,
            ..Self::ok(name, detail)
        }
    }

    /// `detail` names the fix.
    pub(crate) fn fail(name: impl ToString, detail: impl ToString) -> Self {
        Self {
            verdict: Verdict::Fail,
            ..Self::ok(name, detail)
        }
    }

    pub(crate) fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.verdict {
            Verdict::Ok => paint::styled(paint::GOOD, "[OK]"),
            Verdict::Warn => paint::styled(paint::DOUBTFUL, "[WARN]"),
            Verdict::Fail => paint::styled(paint::BAD, "[FAIL]"),
        };
        write!(f, "{label} {} — {}", self.name, self.detail)
    }
}
