//! The server's entry, in the forms that several agents share.

use serde_json::json;

use super::request::Request;
use crate::setting::Setting;

pub fn server(request: &Request) -> Vec<Setting> {
    let args = request.key("args");
    let mut settings = vec![
        Setting::value(&request.key("command"), request.command),
        Setting::default(&args, json!([])),
    ];
    settings.extend(request.flags().map(|flag| Setting::item(&args, flag)));
    settings
}

pub fn typed_server(request: &Request) -> Vec<Setting> {
    [
        vec![Setting::value(&request.key("type"), "stdio")],
        server(request),
    ]
    .concat()
}

/// Zed ends a call after 60 seconds unless told otherwise, and a command may take longer.
pub fn zed_server(request: &Request) -> Vec<Setting> {
    let mut settings = server(request);
    settings.push(Setting::default(&request.key("timeout"), 300));
    settings
}
