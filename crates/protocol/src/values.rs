//! The small types that parameters are made of.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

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
    /// Returns the strings of an optional parameter. A lone empty string counts as none.
    pub fn slice(strings: &Option<Self>) -> &[String] {
        match strings {
            None => &[],
            Some(Self::One(string)) if string.is_empty() => &[],
            Some(Self::One(string)) => std::slice::from_ref(string),
            Some(Self::Many(strings)) => strings,
        }
    }
}

/// What a string parameter names. The bridge routes a call by its parameters' roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Target,
    Id,
    Patch,
}

/// Declares string types whose schemas carry the [`Role`] of the same name.
macro_rules! strings_with_roles {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name(pub String);

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "role": Role::$name})
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    )+};
}

strings_with_roles! {
    /// A path, or a target such as `a.rs#name` or `log:7`.
    Target;
    /// The id of a job, a transaction or a cursor. Each daemon numbers its own.
    Id;
    /// The text of a patch, whose headers name files.
    Patch;
}
