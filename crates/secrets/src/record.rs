//! What is remembered of a value: enough to recognise it, and too little to recover it.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::names::MIN_VALUE_BYTES;

pub(crate) type ValueDigest = [u8; 16];

/// A record, with its value if this process has seen it.
pub(crate) type Known = (Arc<Record>, Option<Arc<str>>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub marker: String,
    pub length: usize,
    /// See [`Salt::fingerprint`].
    pub fingerprint: u32,
    pub digest: ValueDigest,
    /// The commit that was checked out when the value was first seen.
    pub commit: Option<String>,
    /// Whether a readable file held the value in that commit. It is decided at the first match.
    #[serde(with = "decision")]
    pub is_public: OnceLock<bool>,
}

/// Makes one project's hashes differ from every other's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Salt(pub u64);

impl Salt {
    pub fn digest(self, value: &[u8]) -> ValueDigest {
        let hash = Sha256::new_with_prefix(self.0.to_le_bytes())
            .chain_update(value)
            .finalize();
        std::array::from_fn(|at| hash[at])
    }

    /// Hashes a value's first bytes to the upper 24 bits, quickly enough to try every offset of a text.
    #[inline]
    pub fn fingerprint(self, start: &[u8; MIN_VALUE_BYTES]) -> u32 {
        (u64::from_le_bytes(*start).wrapping_mul(self.0 | 1) >> 32) as u32 & !0xff
    }
}

mod decision {
    use std::sync::OnceLock;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(decision: &OnceLock<bool>, to: S) -> Result<S::Ok, S::Error> {
        decision.get().serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<OnceLock<bool>, D::Error> {
        Ok(Option::<bool>::deserialize(from)?.map_or_else(OnceLock::new, OnceLock::from))
    }
}
