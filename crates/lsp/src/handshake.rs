//! What we tell a server about ourselves, and how we answer what it asks.

use std::path::Path;

use lsp_server::{ErrorCode, Request, Response};
use serde_json::{Value, json};

use crate::Spec;
use crate::position::{Units, uri};
use crate::state::State;

fn folders(root: &Path) -> Value {
    json!([{ "uri": uri(root), "name": root.file_name().unwrap_or_default().to_string_lossy() }])
}

pub(crate) fn initialize_params(spec: &Spec, root: &Path) -> Value {
    json!({
        // Our pid means nothing in the sandbox, and servers exit when they cannot find it.
        "processId": null,
        "clientInfo": { "name": "mcp-cli", "version": env!("CARGO_PKG_VERSION") },
        "rootUri": uri(root),
        "workspaceFolders": folders(root),
        "initializationOptions": spec.options,
        "capabilities": {
            "general": { "positionEncodings": ["utf-8", "utf-16"] },
            // clangd's older name for the same.
            "offsetEncoding": ["utf-8", "utf-16"],
            "window": { "workDoneProgress": true },
            "workspace": {
                "configuration": true,
                "workspaceFolders": true,
                "didChangeWatchedFiles": { "dynamicRegistration": true },
            },
            "textDocument": {
                "references": {},
                "diagnostic": { "dynamicRegistration": true },
                "publishDiagnostics": { "versionSupport": true, "relatedInformation": true },
            },
            "experimental": { "serverStatusNotification": true },
        },
    })
}

pub(crate) fn initialized(state: &mut State, result: &Value) {
    let capabilities = &result["capabilities"];
    if capabilities["positionEncoding"] == "utf-8" || result["offsetEncoding"] == "utf-8" {
        state.units = Units::Utf8;
    }
    state.offers_pull |= capabilities["diagnosticProvider"].is_object();
    state.initialized = true;
}

pub(crate) fn answer(state: &mut State, spec: &Spec, root: &Path, request: Request) -> Response {
    let list = |name: &str| request.params[name].as_array().into_iter().flatten();
    let result = match request.method.as_str() {
        "workspace/configuration" => {
            let section = |item: &Value| {
                let names = item["section"]
                    .as_str()
                    .unwrap_or_default()
                    .split('.')
                    .filter(|name| !name.is_empty());
                names
                    .fold(&spec.settings, |settings, name| &settings[name])
                    .clone()
            };
            list("items").map(section).collect()
        }
        "client/registerCapability" => {
            state.offers_pull |= list("registrations")
                .any(|registration| registration["method"] == "textDocument/diagnostic");
            Value::Null
        }
        "workspace/workspaceFolders" => folders(root),
        "client/unregisterCapability"
        | "window/workDoneProgress/create"
        | "window/showMessageRequest"
        | "workspace/diagnostic/refresh" => Value::Null,
        other => {
            return Response::new_err(
                request.id,
                ErrorCode::MethodNotFound as i32,
                format!("{other} is not supported"),
            );
        }
    };
    Response::new_ok(request.id, result)
}
