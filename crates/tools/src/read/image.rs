//! Checks that a model's API will accept an image. One that it rejects fails every later turn too.

use std::io::Cursor;

use zune_jpeg::zune_core::options::DecoderOptions;

/// Model APIs reject an image with a longer side.
pub(super) const MAX_SIDE: u32 = 8000;
/// Later frames of an animation are not checked.
const MAX_ANIMATION_PIXELS: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Png,
    Jpeg,
    Gif,
    WebP,
}

pub(super) enum Problem {
    Damaged,
    TooLarge { width: u32, height: u32 },
}

impl<E: std::error::Error> From<E> for Problem {
    fn from(_: E) -> Self {
        Self::Damaged
    }
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Gif => "image/gif",
            Self::WebP => "image/webp",
        }
    }

    /// Decodes the whole image, since only that finds bytes missing from its middle.
    pub fn check(self, bytes: &[u8]) -> Result<(), Problem> {
        match self {
            Self::Png => png(bytes),
            Self::Jpeg => jpeg(bytes),
            Self::Gif => gif(bytes),
            Self::WebP => webp(bytes),
        }
    }
}

fn check_size((width, height): (u32, u32)) -> Result<(), Problem> {
    match width.max(height) > MAX_SIDE {
        true => Err(Problem::TooLarge { width, height }),
        false => Ok(()),
    }
}

fn png(bytes: &[u8]) -> Result<(), Problem> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    check_size(decoder.read_header_info()?.size())?;
    let mut reader = decoder.read_info()?;
    while reader.next_row()?.is_some() {}
    Ok(reader.finish()?)
}

fn jpeg(bytes: &[u8]) -> Result<(), Problem> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(true);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers()?;
    let info = decoder.info().ok_or(Problem::Damaged)?;
    check_size((info.width.into(), info.height.into()))?;
    decoder.decode()?;
    Ok(())
}

fn gif(bytes: &[u8]) -> Result<(), Problem> {
    let mut options = gif::DecodeOptions::new();
    options.set_memory_limit(gif::MemoryLimit::Unlimited);
    options.check_frame_consistency(true);
    let mut decoder = options.read_info(bytes)?;
    check_size((decoder.width().into(), decoder.height().into()))?;
    let mut pixels = 0;
    while pixels < MAX_ANIMATION_PIXELS
        && let Some(frame) = decoder.read_next_frame()?
    {
        pixels += u64::from(frame.width) * u64::from(frame.height);
    }
    (pixels > 0).then_some(()).ok_or(Problem::Damaged)
}

fn webp(bytes: &[u8]) -> Result<(), Problem> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
    check_size(decoder.dimensions())?;
    // The decoder pads a lossy image that ends early, so the container's own length is checked.
    let stated = bytes
        .get(4..8)
        .and_then(|it| it.try_into().ok())
        .map(u32::from_le_bytes);
    stated
        .filter(|length| *length as usize + 8 <= bytes.len() + 1)
        .ok_or(Problem::Damaged)?;
    let size = decoder.output_buffer_size().ok_or(Problem::Damaged)?;
    Ok(decoder.read_image(&mut vec![0; size])?)
}
