//! Offers the input in `$INPUT` and `$LIVEFOLDERS_INPUT`, beside stdin.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::manifest::without_line_end;

pub const MAX_INPUT_VARIABLE_BYTES: usize = 64 << 10;
const NAMES: [&str; 2] = ["INPUT", "LIVEFOLDERS_INPUT"];

/// Returns the variables to set. Input that they cannot hold is refused if the handler reads them.
pub(super) fn for_input<'a>(
    handler: &str,
    input: &'a [u8],
) -> Result<Vec<(&'static str, &'a OsStr)>, String> {
    let value = without_line_end(input);
    if value.len() <= MAX_INPUT_VARIABLE_BYTES && !value.contains(&0) {
        return Ok(NAMES.map(|name| (name, OsStr::from_bytes(value))).into());
    }
    match NAMES.into_iter().find(|name| reads(handler, name)) {
        Some(name) => Err(format!(
            "the handler reads ${name}, which holds at most {} KiB and no NUL; stdin has no such limit",
            MAX_INPUT_VARIABLE_BYTES >> 10
        )),
        None => Ok(Vec::new()),
    }
}

/// Whether the handler names the variable before it has set one of that name itself.
fn reads(handler: &str, name: &str) -> bool {
    let in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let mut uses = handler
        .match_indices(name)
        .map(|(at, _)| (&handler[..at], &handler[at + name.len()..]));
    let first =
        uses.find(|(before, after)| !before.ends_with(in_word) && !after.starts_with(in_word));
    first.is_some_and(|(before, after)| {
        let assigned =
            after.starts_with('=') || before.ends_with("read ") || before.ends_with("read -r ");
        let expanded_later = after.starts_with('=')
            && after.lines().next().is_some_and(|rest| {
                let value = rest.split(';').next().unwrap_or_default();
                value.contains(&format!("${name}")) || value.contains(&format!("${{{name}"))
            });
        before.ends_with(['$', '{']) || !assigned || expanded_later
    })
}

#[cfg(test)]
mod tests {
    use super::reads;

    #[test]
    fn a_handler_that_sets_the_variable_itself_does_not_need_ours() {
        for handler in [
            "echo \"$INPUT\"",
            "echo ${INPUT:-x}",
            "printenv INPUT",
            "INPUT=\"<$INPUT>\"; env",
        ] {
            assert!(reads(handler, "INPUT"), "{handler}");
        }
        for handler in [
            "cat",
            "echo $INPUT2 $MY_INPUT",
            "INPUT=$(cat); echo \"$INPUT\"",
            "read -r INPUT; echo $INPUT",
        ] {
            assert!(!reads(handler, "INPUT"), "{handler}");
        }
    }
}
