//! What an answer left out, and why.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_EXAMPLES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OmissionReason {
    /// A file in a language that has no grammar.
    UnparsedLanguage,
    /// A file that was too large or too slow to parse.
    ParseFailed,
    /// An import that leads to no file, or to several.
    UnresolvedImport,
    /// A line that may load a file by other means than an import.
    IndirectImport,
    /// A way in which a language lets one file use another without an import of it.
    UseWithoutImport,
    /// A mention of a name that is known to mean neither this symbol nor another.
    UnconfirmedMention,
    /// A file whose mentions of a name were too many to check.
    UncheckedMentions,
    /// A name whose calls were not all followed: it is too common, or lies beyond a limit.
    UnfollowedName,
    /// A file that imports a changed one, and that no language server checked.
    UncheckedImporter,
    /// A changed file whose importers were not looked up.
    UnknownImporters,
    /// A name past the most that one call looks up.
    UncheckedName,
    Binary,
    /// A job changed more files than a result lists.
    ChangedFiles,
    Denied,
    /// Lines of a job's output that report an error, and that only its log has.
    ErrorLines,
    /// The change log does not reach back far enough.
    LostChanges,
    /// A job printed more than its log could keep.
    LostOutput,
    /// A run of lines that a grammar could not parse.
    UnparsedLines,
    /// A file that was too large or too slow for a check of its syntax.
    TooLargeToCheck,
    /// A file that was too large for `find`.
    TooLargeToRank,
    Unreadable,
    UnreadableFolder,
    Link,
    NestedRepository,
    Submodule,
    IgnoredByGit,
    AssumedUnchanged,
    SparseCheckout,
    ShallowHistory,
    MergeCommit,
    Unmerged,
    TooLargeForGit,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Omission {
    pub reason: OmissionReason,
    pub count: usize,
    /// The first few of them, where they may be named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
}

/// An answer is complete exactly when this is empty. Each reason occurs once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Omissions(Vec<Omission>);

impl Omissions {
    /// Records things that were left out, under the names that the caller would give them.
    pub fn add(&mut self, reason: OmissionReason, names: impl IntoIterator<Item = String>) {
        for name in names {
            let omission = self.entry(reason);
            omission.count += 1;
            if omission.examples.len() < MAX_EXAMPLES {
                omission.examples.push(name);
            }
        }
    }

    /// Records things whose names are secret, or would not help.
    pub fn add_unnamed(&mut self, reason: OmissionReason, count: usize) {
        if count > 0 {
            self.entry(reason).count += count;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for Omission {
            reason,
            count,
            examples,
        } in other.0
        {
            self.add_unnamed(reason, count.saturating_sub(examples.len()));
            self.add(reason, examples);
        }
    }

    /// Drops one reason, for a reply that words it in its own way.
    pub fn without(mut self, reason: OmissionReason) -> Self {
        self.0.retain(|it| it.reason != reason);
        self
    }

    pub fn count(&self, reason: OmissionReason) -> usize {
        self.iter()
            .find(|it| it.reason == reason)
            .map_or(0, |it| it.count)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Omission> {
        self.0.iter()
    }

    fn entry(&mut self, reason: OmissionReason) -> &mut Omission {
        let position = self
            .0
            .iter()
            .position(|it| it.reason == reason)
            .unwrap_or_else(|| {
                self.0.push(Omission {
                    reason,
                    count: 0,
                    examples: Vec::new(),
                });
                self.0.len() - 1
            });
        &mut self.0[position]
    }
}
