//! A write within one clock tick of the last can leave a file's stamp unchanged. So a file with
//! such a racy stamp is also compared by a hash of its content.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::Stamp;
use crate::contents::read_regular;

const MAX_HASHED_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RacyHash {
    /// The stamp is old enough to be trusted alone.
    NotNeeded,
    Known(u64),
    /// The stamp is racy, but the file is too large or cannot be read.
    Unavailable,
}

impl RacyHash {
    pub(crate) fn take(path: &Path, stamp: &Stamp) -> Self {
        match stamp.is_racy() {
            true => hash(path, stamp).map_or(Self::Unavailable, Self::Known),
            false => Self::NotNeeded,
        }
    }

    /// Returns whether a file whose stamp is unchanged still holds the same bytes.
    pub(crate) fn confirms(self, path: &Path, stamp: &Stamp) -> bool {
        match self {
            Self::NotNeeded => true,
            Self::Known(known) => hash(path, stamp) == Some(known),
            Self::Unavailable => false,
        }
    }
}

fn hash(path: &Path, stamp: &Stamp) -> Option<u64> {
    if stamp.size > MAX_HASHED_BYTES {
        return None;
    }
    let bytes = read_regular(&path.canonicalize().ok()?, MAX_HASHED_BYTES + 1).ok()?;
    Some(xxh3_64(&bytes))
}
