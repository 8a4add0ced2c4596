//! Any bytes from a client get a response that is valid JSON.

#![no_main]

use protocol::frame;
use protocol::message::{Request, encode_response};
use serde_json::value::RawValue;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    frame::read(&mut &bytes[..], &mut Vec::new()).ok();
    let request = Request::parse(bytes);
    let id = request
        .as_ref()
        .ok()
        .and_then(|request| request.id.as_deref())
        .unwrap_or(RawValue::NULL);
    let mut response = Vec::new();
    encode_response(&mut response, id, |result| {
        let request = request.as_ref().map_err(Clone::clone)?;
        let tool =
            protocol::tools::find(&request.method).zip(serde_json::from_str(request.params()).ok());
        frame::append_json(
            result,
            &tool
                .map(|(tool, arguments)| tool.normalize(arguments))
                .transpose()?,
        )
    });
    let mut body = Vec::new();
    frame::read(&mut &response[..], &mut body).unwrap();
    serde_json::from_slice::<&RawValue>(&body).unwrap();

    let text = String::from_utf8_lossy(bytes);
    assert!(frame::escaped_length(frame::fitting_prefix(&text, 40)) <= 40);
});
