//! The RPC methods. Each area declares its own with `methods!`.
//!
//! Doc comments on parameters and results are published: in the reference page,
//! and in the schemas of `--tools rpc`. Parameter types deny unknown fields.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub trait Method {
    const NAME: &'static str;
    const EFFECT: Effect;
    type Params: Serialize + DeserializeOwned + JsonSchema;
    type Reply: Serialize + DeserializeOwned + JsonSchema;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Safe to send again after a lost connection.
    Reads,
    /// Changes files or runs programs: never replayed, and refused to a read-only caller.
    Writes,
    /// Carries a session or other calls, so it is no tool under `--tools rpc`.
    Transport,
}

pub struct Declaration {
    pub name: &'static str,
    pub doc: &'static str,
    pub effect: Effect,
    pub params: fn() -> Value,
    pub reply: fn() -> Value,
}

/// Declares a marker type for each method, and the area's `DECLARATIONS`.
macro_rules! methods {
    ($($(#[doc = $doc:literal])+ $marker:ident: $name:literal, $effect:ident, $params:ty => $reply:ty;)*) => {
        $(
            $(#[doc = $doc])+
            pub struct $marker;

            impl $crate::Method for $marker {
                const NAME: &'static str = $name;
                const EFFECT: $crate::methods::Effect = $crate::methods::Effect::$effect;
                type Params = $params;
                type Reply = $reply;
            }
        )*

        pub(crate) const DECLARATIONS: &[$crate::methods::Declaration] = &[$($crate::methods::Declaration {
            name: $name,
            doc: concat!($($doc),+).trim_ascii(),
            effect: $crate::methods::Effect::$effect,
            params: $crate::schema::plain::<$params>,
            reply: $crate::schema::plain::<$reply>,
        }),*];
    };
}

pub mod code;
pub mod daemon;
pub mod edit;
pub mod fs;
pub mod git;
pub mod lsp;
pub mod mcp;
pub mod registry;
pub mod run;
pub mod search;

pub fn all() -> impl Iterator<Item = &'static Declaration> {
    [
        daemon::DECLARATIONS,
        fs::DECLARATIONS,
        search::DECLARATIONS,
        git::DECLARATIONS,
        code::DECLARATIONS,
        lsp::DECLARATIONS,
        edit::DECLARATIONS,
        run::DECLARATIONS,
        registry::DECLARATIONS,
        mcp::DECLARATIONS,
    ]
    .into_iter()
    .flatten()
}

/// No parameters, or no result.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Empty {}

/// One string, or several.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Strings {
    /// Empty for `None`.
    pub fn slice(strings: &Option<Self>) -> &[String] {
        match strings {
            None => &[],
            Some(Self::One(string)) if string.is_empty() => &[],
            Some(Self::One(string)) => std::slice::from_ref(string),
            Some(Self::Many(strings)) => strings,
        }
    }
}
