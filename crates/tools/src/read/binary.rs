//! Pictures and other files that are not text.

use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::methods::mcp::Content;
use vfs::text::{NOT_TEXT, looks_binary};

use super::image::{Format, MAX_SIDE, Problem};
use crate::budget::size;

/// One call's pictures may hold this much. As base64 it is 5 MB, the most that models accept.
pub(super) const MAX_PICTURE_BYTES: usize = 3_750_000;

/// Each row has the bytes that a file starts with, what it is, and its format if models can see it.
const SIGNATURES: &[(&[u8], &str, Option<Format>)] = &[
    (b"\x89PNG\r\n\x1a\n", "PNG image", Some(Format::Png)),
    (b"\xff\xd8\xff", "JPEG image", Some(Format::Jpeg)),
    (b"GIF87a", "GIF image", Some(Format::Gif)),
    (b"GIF89a", "GIF image", Some(Format::Gif)),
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
    let size_of_file = size(bytes.len() as u64);
    let (what, format) = match SIGNATURES
        .iter()
        .find(|(start, ..)| bytes.starts_with(start))
    {
        Some(&(_, what, format)) => (what, format),
        None if is_webp => ("WebP image", Some(Format::WebP)),
        None if looks_binary(bytes) => {
            return Some((format!("{size_of_file}; not shown: {NOT_TEXT}"), None));
        }
        None => return None,
    };
    let description = format!("{what}, {size_of_file}");
    let Some(format) = format else {
        return Some((format!("{description}; not text, so not shown"), None));
    };
    let refusal = match (bytes.len() <= *budget).then(|| format.check(bytes)) {
        None => format!(
            "one call holds {} of images",
            size(MAX_PICTURE_BYTES as u64)
        ),
        Some(Err(Problem::Damaged)) => "it is damaged or cut short".to_owned(),
        Some(Err(Problem::TooLarge { width, height })) => {
            format!(
                "it has {width}x{height} pixels, and models take {MAX_SIDE} on a side. Scale or crop a copy"
            )
        }
        Some(Ok(())) => {
            *budget -= bytes.len();
            let image = Content::Image {
                data: BASE64_STANDARD.encode(bytes),
                mime_type: format.media_type().to_owned(),
            };
            return Some((description, Some(image)));
        }
    };
    Some((format!("{description}; not shown, since {refusal}"), None))
}
