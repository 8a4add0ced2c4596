//! JSON-RPC 2.0 envelopes. Parameters and results stay unparsed until their type is known.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Kind, frame};

/// The one notification that a daemon sends, to sessions that asked for it.
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

const RESPONSE_START: &str = r#"{"jsonrpc":"2.0","id":"#;

#[derive(Debug, Deserialize)]
pub struct Request {
    /// A notification has no id.
    pub id: Option<Box<RawValue>>,
    pub method: String,
    pub params: Option<Box<RawValue>>,
}

impl Request {
    pub fn parse(body: &[u8]) -> Result<Self, Error> {
        if body.trim_ascii_start().starts_with(b"[") {
            return Err(Error::new(
                Kind::BadRequest,
                "batches are not supported. Send one request in each frame",
            ));
        }
        serde_json::from_slice(body).map_err(|error| {
            let kind = if error.is_data() {
                Kind::BadRequest
            } else {
                Kind::BadJson
            };
            Error::new(
                kind,
                format!("the frame is not a JSON-RPC request: {error}"),
            )
        })
    }

    pub fn params(&self) -> &str {
        self.params.as_deref().map_or("{}", RawValue::get)
    }
}

/// What a client receives: a response, or a notification.
#[derive(Debug, Deserialize)]
pub struct Incoming<'a, R = &'a RawValue> {
    pub id: Option<u64>,
    #[serde(borrow)]
    pub method: Option<Cow<'a, str>>,
    result: Option<R>,
    error: Option<Error>,
}

impl<R> Incoming<'_, R> {
    pub fn into_result(self) -> Result<R, Error> {
        let lacking = || Error::new(Kind::Internal, "the daemon's reply has no result");
        self.result
            .ok_or_else(|| self.error.unwrap_or_else(lacking))
    }
}

/// Finds the id of a response from [`encode_response`], without parsing its result.
pub fn response_id(body: &[u8]) -> Option<u64> {
    let rest = body.strip_prefix(RESPONSE_START.as_bytes())?;
    let digits = rest.split(|&byte| byte == b',').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Makes `buffer` a request's frame, or without an `id` a notification's.
pub fn encode_request(
    buffer: &mut Vec<u8>,
    id: Option<u64>,
    method: &str,
    params: &impl Serialize,
) -> Result<(), Error> {
    #[derive(Serialize)]
    struct Outgoing<'a, P> {
        jsonrpc: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
        method: &'a str,
        params: P,
    }
    frame::encode(
        buffer,
        &Outgoing {
            jsonrpc: "2.0",
            id,
            method,
            params,
        },
    )
}

/// Makes `buffer` a response's frame: the JSON that `write_result` appends, or its error.
pub fn encode_response(
    buffer: &mut Vec<u8>,
    id: &RawValue,
    write_result: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) {
    let Err(mut error) = encode_member(buffer, id, "result", write_result) else {
        return;
    };
    // A message may quote the caller's input, and an id is the caller's too.
    error
        .message
        .truncate(error.message.floor_char_boundary(64 << 10));
    for id in [id, RawValue::NULL] {
        if encode_member(buffer, id, "error", |body| frame::append_json(body, &error)).is_ok() {
            break;
        }
    }
}

fn encode_member(
    buffer: &mut Vec<u8>,
    id: &RawValue,
    name: &str,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    frame::encode_with(buffer, |body| {
        for part in [RESPONSE_START, id.get(), ",\"", name, "\":"] {
            body.extend_from_slice(part.as_bytes());
        }
        write(body)?;
        body.push(b'}');
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_refused_as_a_batch() {
        let error = Request::parse(br#" [{"id": 1, "method": "ping"}]"#).unwrap_err();
        assert!(error.message.starts_with("batches are not"), "{error}");
    }
}
