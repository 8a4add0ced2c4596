//! Pictures and other files that are not text.

use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::methods::mcp::Content;

use crate::budget::size;

/// One call's pictures may hold this much. As base64 it is 5 MB, the most that models accept.
pub(super) const MAX_PICTURE_BYTES: usize = 3_750_000;

/// Each row has the bytes that a file starts with, what it is, and its media type if models can see it.
const SIGNATURES: &[(&[u8], &str, Option<&str>)] = &[
    (b"\x89PNG\r\n\x1a\n", "PNG image", Some("image/png")),
    (b"\xff\xd8\xff", "JPEG image", Some("image/jpeg")),
    (b"GIF87a", "GIF image", Some("image/gif")),
    (b"GIF89a", "GIF image", Some("image/gif")),
    (b"%PDF-", "PDF document", None),
    (b"\x7fELF", "ELF binary", None),
    (b"PK\x03\x04", "zip archive", None),
    (b"\x1f\x8b", "gzip data", None),
    (b"\0asm", "WebAssembly binary", None),
    (b"SQLite format 3\0", "SQLite database", None),
];

/// Says what these bytes are, with the picture if it fits `budget`. Returns `None` for text.
pub(super) fn describe(bytes: &[u8], budget: &mut usize) -> Option<(String, Option<Content>)> {
    let is_webp = bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP");
    let (what, media_type) = match SIGNATURES
        .iter()
        .find(|(start, ..)| bytes.starts_with(start))
    {
        Some(&(_, what, media_type)) => (what, media_type),
        None if is_webp => ("WebP image", Some("image/webp")),
        None if vfs::text::looks_binary(bytes) => ("binary file", None),
        None => return None,
    };
    let description = format!("{what}, {}", size(bytes.len() as u64));
    Some(match media_type {
        None => (format!("{description}; not text, so not shown"), None),
        Some(_) if bytes.len() > *budget => (
            format!(
                "{description}; not shown, since one call holds {} of images",
                size(MAX_PICTURE_BYTES as u64)
            ),
            None,
        ),
        Some(media_type) => {
            *budget -= bytes.len();
            (
                description,
                Some(Content::Image {
                    data: BASE64_STANDARD.encode(bytes),
                    mime_type: media_type.to_owned(),
                }),
            )
        }
    })
}
