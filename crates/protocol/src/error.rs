use serde::{Deserialize, Serialize};

/// The stable part of an error: `data.kind` on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    BadJson,
    BadRequest,
    UnknownMethod,
    BadParams,
    NotFound,
    OutsideRoot,
    Denied,
    NotText,
    TooLarge,
    BadPattern,
    BadPatch,
    BadConfig,
    NoMatch,
    Ambiguous,
    Conflict,
    NotARepository,
    /// No grammar, server or sandbox here can do that.
    Unsupported,
    /// The daemon, or a program that it needs, cannot be reached.
    Unavailable,
    /// The connection broke during a write or a command.
    OutcomeUnknown,
    Timeout,
    Cancelled,
    Io,
    #[serde(other)]
    Internal,
}

impl Kind {
    /// Returns JSON-RPC's own number where it has one. Programs should match on the kind.
    fn code(self) -> i32 {
        match self {
            Self::BadJson => -32700,
            Self::BadRequest => -32600,
            Self::UnknownMethod => -32601,
            Self::BadParams => -32602,
            Self::Internal => -32603,
            Self::Cancelled => -32800,
            _ => -32000,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(into = "Wire", from = "Wire")]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    /// This tells people and models what failed, whether anything was written, and what to try.
    pub message: String,
}

impl Error {
    pub fn new(kind: Kind, message: impl ToString) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Wire {
    code: i32,
    message: String,
    data: Data,
}

#[derive(Serialize, Deserialize)]
struct Data {
    kind: Kind,
}

impl From<Error> for Wire {
    fn from(Error { kind, message }: Error) -> Self {
        Self {
            code: kind.code(),
            message,
            data: Data { kind },
        }
    }
}

impl From<Wire> for Error {
    fn from(wire: Wire) -> Self {
        Self {
            kind: wire.data.kind,
            message: wire.message,
        }
    }
}
