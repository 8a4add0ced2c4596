//! No patch panics or hangs, its undo record reads back, and a true diff gives its new text.
//!
//! Nothing here touches the disk. An input is a patch, and may end with a NUL and a file's bytes.

#![no_main]

use edit::exercise_patch;

const FILES: [&[u8]; 2] = [b"one\ntwo\nthree\n", b"\xEF\xBB\xBFone\r\n\r\n  two"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let (patch, file) = (parts.next().unwrap_or_default(), parts.next());
    let Ok(patch) = str::from_utf8(patch) else {
        return;
    };
    for file in file.as_ref().map_or(&FILES[..], std::slice::from_ref) {
        exercise_patch(file, patch).ok();
    }
    if let Some(Ok(old)) = file.map(str::from_utf8) {
        check_round_trip(old, patch);
    }
});

fn check_round_trip(old: &str, new: &str) {
    // The engine refuses binary files, converts line ends and hides a BOM, all on purpose.
    let is_special = |text: &str| text.contains(['\0', '\r', '\u{FEFF}']);
    if old == new || is_special(old) || is_special(new) {
        return;
    }
    let diff = similar::TextDiff::from_lines(old, new);
    let patch = diff.unified_diff().header("a/file", "b/file").to_string();
    let patched = exercise_patch(old.as_bytes(), &patch);
    let patched = patched.unwrap_or_else(|error| panic!("{error}\n{patch}"));
    assert_eq!(String::from_utf8_lossy(&patched), new, "{patch}");
}
