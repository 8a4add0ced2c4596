//! Tells what a question is after: a change or an answer, and in code, tests, documents or settings.

use std::sync::LazyLock;

use regex::Regex;

use crate::role::Role;

/// For each role, a pattern that asks for it outright, and one that only touches on it.
const CUES: [(Role, &str, &str); 3] = [
    (
        Role::Test,
        r"^(the )?(tests?|specs)\b|\btested\b|\b(tests?|specs) (for|of|that|which|cover\w*|check\w*|cases?)\b|\b(which|what|unit|integration|regression|existing|its|their) tests?\b|\btests$",
        r"\b(tests?|testing|fixtures?|examples?|benchmarks?)\b|\btest_",
    ),
    (
        Role::Document,
        r"^(the )?docs?\b|\b(documented|readme|changelog|release notes|man ?page|tutorial)\b|\b(docs|documentation|guide|manual) (for|of|on|about|says?|that)\b|\b(the|which) (docs|documentation|manual)\b|\b(docs|documentation)$",
        r"\b(docs?|documentation|guide|manual)\b",
    ),
    (
        Role::Settings,
        r"\b(ci|github actions?|dockerfile|makefile|kconfig|pyproject|tsconfig)\b|\b(config|configuration|settings) (files? )?(for|of|that)\b",
        r"\b(config\w*|settings?|dependenc\w+|workflows?|manifest|build|lint\w*|toml|ya?ml|json|version)\b",
    ),
];

static PATTERNS: LazyLock<[(Role, Regex, Regex); 3]> = LazyLock::new(|| {
    let compile = |it: &str| Regex::new(&format!("(?-u){it}")).expect("the pattern is valid");
    CUES.map(|(role, asks, touches)| (role, compile(asks), compile(touches)))
});

static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\b(fix\w*|bugs?|add|allow|avoid|broken|correct\w*|crash\w*|(do|does) ?n['o]?t|fail\w*|handle|hangs?|incorrect\w*|leaks?|make|panics?|prevent|should|support|wrong\w*)\b";
    Regex::new(pattern).expect("the pattern is valid")
});
const QUESTION_WORDS: [&str; 5] = ["how", "what", "where", "which", "who"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// It asks where something is or how it works, or only gives some words.
    Inquiry,
    /// It asks briefly for a change.
    Task,
    /// It is a long text with a title.
    Report,
}

/// How much a question wants files of some role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interest {
    None,
    Possible,
    Stated,
}

pub(crate) struct Intent {
    pub form: Form,
    interests: [(Role, Interest); 3],
}

impl Intent {
    /// A report tells of its tests and settings in passing, so it never states an interest.
    pub fn of(title: &str, is_report: bool) -> Self {
        let title = title.trim_end_matches(['?', '.', ' ']).to_lowercase();
        let asks = QUESTION_WORDS.contains(&title.split(' ').next().unwrap_or_default());
        let form = match is_report {
            true => Form::Report,
            false if !asks && CHANGE.is_match(&title) => Form::Task,
            false => Form::Inquiry,
        };
        let interests = PATTERNS.each_ref().map(|(role, asks, touches)| {
            let interest = match (asks.is_match(&title), is_report) {
                (true, false) => Interest::Stated,
                (true, true) => Interest::Possible,
                (false, false) if touches.is_match(&title) => Interest::Possible,
                _ => Interest::None,
            };
            (*role, interest)
        });
        Self { form, interests }
    }

    /// Says how much it counts that code has logic. Faults lie there, but a type or a constant may
    /// well answer an inquiry.
    pub fn interest_in_logic(&self) -> f32 {
        match self.form {
            Form::Inquiry => 0.4,
            Form::Task | Form::Report => 1.0,
        }
    }

    pub fn interest_in(&self, role: Role) -> Interest {
        let found = self.interests.iter().find(|it| it.0 == role);
        found.map_or(Interest::None, |it| it.1)
    }
}
