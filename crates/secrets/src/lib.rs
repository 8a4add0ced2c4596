//! Finds the secret values in settings, and masks them in text.
//!
//! Only known values are masked, never patterns. A [`Store`] learns them, and gives out a
//! [`Masker`] that replaces each by a marker such as `[masked:API_KEY]`.
//!
//! Invariants: no value holds a line end, so masking keeps every line's number; each marker
//! represents one value, so an edit can put it back; and no value is written to disk.

mod finder;
mod formats;
mod marker;
mod masker;
mod names;
mod record;
mod restore;
mod store;
mod values;

pub use formats::{Format, settings_outside_project};
pub use marker::{MARKER_START, markers};
pub use masker::Masker;
pub use restore::{NewMarker, Originals};
pub use store::Store;
pub use values::{Secret, of_variable};
