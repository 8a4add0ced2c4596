//! Only an image that a model's API accepts is sent as one.

use testkit::{Project, json};

const FORMATS: [&str; 4] = ["png", "jpeg", "gif", "webp"];

/// Encodes grey noise, which hardly compresses.
fn encode(format: &str, width: u16, height: u16) -> Vec<u8> {
    let mut pixels = vec![0; usize::from(width) * usize::from(height)];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    let mut out = Vec::new();
    match format {
        "png" => {
            let mut writer = png::Encoder::new(&mut out, width.into(), height.into())
                .write_header()
                .unwrap();
            writer.write_image_data(&pixels).unwrap();
        }
        "jpeg" => jpeg_encoder::Encoder::new(&mut out, 90)
            .encode(&pixels, width, height, jpeg_encoder::ColorType::Luma)
            .unwrap(),
        "gif" => {
            let palette = Vec::from_iter((0..=255).flat_map(|grey| [grey; 3]));
            let frame = gif::Frame::from_indexed_pixels(width, height, pixels, None);
            gif::Encoder::new(&mut out, width, height, &palette)
                .unwrap()
                .write_frame(&frame)
                .unwrap();
        }
        _ => image_webp::WebPEncoder::new(&mut out)
            .encode(
                &pixels,
                width.into(),
                height.into(),
                image_webp::ColorType::L8,
            )
            .unwrap(),
    }
    out
}

/// Returns the reply's text, and the media type of each image.
fn read(project: &Project, targets: &[&str]) -> (String, Vec<String>) {
    let reply = project.rpc().call(
        "mcp.call",
        json!({"name": "read", "arguments": {"targets": targets}}),
    );
    let (text, images) = reply["content"].as_array().unwrap().split_first().unwrap();
    let types = images
        .iter()
        .map(|it| it["mimeType"].as_str().unwrap().to_owned());
    (text["text"].as_str().unwrap().to_owned(), types.collect())
}

#[test]
fn a_sound_image_is_sent_and_a_damaged_or_overlong_one_is_described() {
    let project = Project::new();
    for format in FORMATS {
        let sound = encode(format, 100, 100);
        project.write("image", &sound);
        assert_eq!(read(&project, &["image"]).1, [format!("image/{format}")]);
        let middle = sound.len() / 2;
        for (bytes, cause) in [
            (sound[..middle].to_vec(), "damaged"),
            (
                [&sound[..middle], &sound[middle + 1000..]].concat(),
                "damaged",
            ),
            (
                encode(format, 9000, 10),
                "9000x10 pixels, and models take 8000",
            ),
            (encode(format, 10, 9000), "10x9000"),
        ] {
            project.write("image", &bytes);
            let (text, images) = read(&project, &["image"]);
            assert!(
                images.is_empty() && text.contains(cause),
                "{} bytes of {format}: {text}",
                bytes.len()
            );
        }
    }
}

#[test]
fn the_images_of_one_read_share_a_budget() {
    let project = Project::new();
    let padded = [encode("png", 10, 10), vec![0; 2_000_000]].concat();
    project.write("a.png", &padded);
    project.write("b.png", &padded);
    let (text, images) = read(&project, &["a.png", "b.png"]);
    assert!(
        images.len() == 1 && text.contains("not shown, since one call holds"),
        "{text}"
    );
}
