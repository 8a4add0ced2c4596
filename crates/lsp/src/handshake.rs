//! Introduces this client to a server, and answers the server's own requests.

use std::path::Path;

use gen_lsp_types::{self as lsp, LspRequestMethod as Method, PositionEncodingKind};
use lsp_server::{ErrorCode, Request, Response};
use serde_json::{Value, from_value, json};

use crate::position::{Encoding, uri};
use crate::spec::{Spec, Toolchain};
use crate::state::State;

const ENCODINGS: [PositionEncodingKind; 2] =
    [PositionEncodingKind::UTF8, PositionEncodingKind::UTF16];

fn folders(root: &Path) -> Vec<lsp::WorkspaceFolder> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    vec![lsp::WorkspaceFolder::new(uri(root), name.into())]
}

#[expect(deprecated, reason = "many servers still read `rootUri`")]
pub(crate) fn initialize_params(spec: &Spec, root: &Path) -> Value {
    let version = Some(env!("CARGO_PKG_VERSION").into());
    let folders = lsp::WorkspaceFoldersInitializeParams::new(Some(folders(root).into()));
    let mut params = json!(lsp::InitializeParams {
        // The daemon's pid means nothing in the sandbox, and servers exit when they cannot find it.
        process_id: None,
        client_info: Some(lsp::ClientInfo::new("mcp-cli".into(), version)),
        root_uri: Some(uri(root)),
        workspace_folders_initialize_params: folders,
        initialization_options: Some(spec.options.clone()),
        capabilities: capabilities(spec),
        ..Default::default()
    });
    // This is clangd's older name for `positionEncodings`.
    params["capabilities"]["offsetEncoding"] = json!(ENCODINGS);
    params
}

fn capabilities(spec: &Spec) -> lsp::ClientCapabilities {
    let mut all = lsp::ClientCapabilities::default();
    all.general.get_or_insert_default().position_encodings = Some(ENCODINGS.into());
    // pyright's progress counts unchecked files, and so never ends until it is asked to check them.
    let reports_loading = spec.toolchain != Toolchain::Python;
    all.window.get_or_insert_default().work_done_progress = Some(reports_loading);
    all.experimental = Some(json!({ "serverStatusNotification": true }));

    let workspace = all.workspace.get_or_insert_default();
    workspace.configuration = Some(true);
    workspace.workspace_folders = Some(true);
    let watching = workspace.did_change_watched_files.get_or_insert_default();
    watching.dynamic_registration = Some(true);
    let editing = workspace.workspace_edit.get_or_insert_default();
    editing.document_changes = Some(true);
    editing.resource_operations = Some(vec![lsp::ResourceOperationKind::Rename]);
    let moving = workspace.file_operations.get_or_insert_default();
    moving.will_rename = Some(true);

    let documents = all.text_document.get_or_insert_default();
    documents.references = Some(Default::default());
    documents.definition = Some(Default::default());
    documents.rename = Some(Default::default());
    let pulling = documents.diagnostic.get_or_insert_default();
    pulling.dynamic_registration = Some(true);
    let publishing = documents.publish_diagnostics.get_or_insert_default();
    publishing.version_support = Some(true);
    publishing.diagnostics_capabilities.related_information = Some(true);
    all
}

/// Records the answer to `initialize`. Its fields are picked out one by one, so that an odd value
/// in another capability does no harm.
pub(crate) fn record_capabilities(state: &mut State, result: &Value) {
    let capabilities = &result["capabilities"];
    if capabilities["positionEncoding"] == "utf-8" || result["offsetEncoding"] == "utf-8" {
        state.encoding = Encoding::Utf8;
    }
    state.offers_pull |= capabilities["diagnosticProvider"].is_object();
    let offers = |it: &Value| it.is_object() || *it == true;
    state.offers_references = offers(&capabilities["referencesProvider"]);
    state.offers_rename = offers(&capabilities["renameProvider"]);
    state.offers_moves = offers(&capabilities["workspace"]["fileOperations"]["willRename"]);
    state.is_initialized = true;
    state.startup_error.clear();
}

pub(crate) fn answer(state: &mut State, spec: &Spec, root: &Path, request: Request) -> Response {
    let result = match Method::from(request.method.as_str()) {
        Method::WorkspaceConfiguration => {
            let params: lsp::ConfigurationParams = from_value(request.params).unwrap_or_default();
            let settings = |item: lsp::ConfigurationItem| {
                let section = item.section.unwrap_or_default();
                let names = section.split('.').filter(|name| !name.is_empty());
                names.fold(&spec.settings, |it, name| &it[name]).clone()
            };
            params.items.into_iter().map(settings).collect()
        }
        Method::ClientRegisterCapability => {
            let is_pull = |it: &Value| it["method"] == Method::TextDocumentDiagnostic.as_str();
            let registrations = request.params["registrations"].as_array();
            state.offers_pull |= registrations.is_some_and(|all| all.iter().any(is_pull));
            Value::Null
        }
        Method::WorkspaceWorkspaceFolders => json!(folders(root)),
        Method::ClientUnregisterCapability
        | Method::WindowWorkDoneProgressCreate
        | Method::WindowShowMessageRequest
        | Method::WorkspaceDiagnosticRefresh => Value::Null,
        other => {
            let message = format!("{other} is not supported");
            return Response::new_err(request.id, ErrorCode::MethodNotFound as i32, message);
        }
    };
    Response::new_ok(request.id, result)
}
