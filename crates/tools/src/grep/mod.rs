//! The `grep` tool.

pub(crate) fn tool(_call: &crate::Call, _arguments: serde_json::Value) -> crate::Result<String> {
    Err(crate::Error::new(
        crate::Kind::Unsupported,
        "grep is not built yet",
    ))
}
