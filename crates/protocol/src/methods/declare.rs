//! The types and the macro with which a method is declared.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub trait Method {
    const NAME: &'static str;
    const EFFECT: Effect;
    type Params: Serialize + DeserializeOwned + JsonSchema;
    type Reply: Serialize + DeserializeOwned + JsonSchema;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The method is safe to send again after a lost connection.
    Reads,
    /// The method changes files or runs programs. It is never replayed, and is refused to a read-only caller.
    Writes,
    /// The method carries a session or other calls, so it is no tool under `--tools rpc`.
    Transport,
}

pub struct Declaration {
    pub name: &'static str,
    pub doc: &'static str,
    pub effect: Effect,
    /// These return annotated schemas.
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
            params: $crate::schema::annotated::<$params>,
            reply: $crate::schema::annotated::<$reply>,
        }),*];
    };
}
