//! The paths that no edit may touch, because what they hold runs unconfined
//! or widens an agent's permissions.

/// Why `path`, relative to the root, is protected. Case is ignored, since some filesystems do.
pub(crate) fn reason(path: &[u8]) -> Option<&'static str> {
    const SETTINGS: &str = "it holds an agent's own settings; ask the user to change it";
    let path = path.to_ascii_lowercase();
    let mut parent: &[u8] = b"";
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b".git" => return Some("it is git's own data; use a git command"),
            b".mcp-cli" => return Some("it configures mcp-cli; ask the user to change it"),
            b".codex" | b".mcp.json" => return Some(SETTINGS),
            _ if parent == b".claude"
                && name.starts_with(b"settings")
                && name.ends_with(b".json") =>
            {
                return Some(SETTINGS);
            }
            _ => parent = name,
        }
    }
    None
}
