//! Paths as bytes, and their one text form: git's C-style quoting.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::fmt::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

/// A path relative to the root, or an absolute one outside it. The empty path is the root.
///
/// Paths are ordered by their bytes. `Display` is unambiguous, and [`RelPath::parse`] reverses it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelPath(Arc<[u8]>);

const ESCAPES: [(u8, u8); 9] = [
    (7, b'a'),
    (8, b'b'),
    (9, b't'),
    (10, b'n'),
    (11, b'v'),
    (12, b'f'),
    (13, b'r'),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

impl RelPath {
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().into())
    }

    /// Returns this clone's share of the memory that holds the path.
    pub fn heap_bytes(&self) -> usize {
        (self.0.len() + 2 * size_of::<usize>()).div_ceil(Arc::strong_count(&self.0))
    }

    pub fn from_path(path: &Path) -> Self {
        Self::from_bytes(path.as_os_str().as_bytes())
    }

    /// Returns `path` relative to `root` if it lies there, and else in full.
    pub fn within(root: &Path, path: &Path) -> Self {
        let rest = (path.as_os_str().as_bytes()).strip_prefix(root.as_os_str().as_bytes());
        match rest {
            // A walk asks this for every file, and comparing components is slow.
            Some([b'/', rest @ ..])
                if [rest.first(), rest.last()]
                    .iter()
                    .all(|it| !matches!(it, Some(b'/' | b'.'))) =>
            {
                Self::from_bytes(rest)
            }
            _ => Self::from_path(path.strip_prefix(root).unwrap_or(path)),
        }
    }

    /// Takes plain text or the quoted form. Nothing is normalised or checked.
    pub fn parse(text: &str) -> Self {
        unquote(text).map_or_else(|| Self::from_bytes(text), Self::from_bytes)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_outside_root(&self) -> bool {
        self.0.first() == Some(&b'/')
    }

    pub fn file_name(&self) -> &[u8] {
        let slash = self.0.iter().rposition(|&byte| byte == b'/');
        &self.0[slash.map_or(0, |at| at + 1)..]
    }

    /// Returns this path with a final slash, which marks a folder. The root stays empty.
    pub fn with_slash(&self) -> Self {
        match self.is_root() {
            true => self.clone(),
            false => Self::from_bytes([&self.0[..], b"/"].concat()),
        }
    }

    /// Returns a glob that matches this path alone.
    pub fn as_glob(&self) -> String {
        let escape = |c| {
            r"\*?[]{}"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        };
        String::from_utf8_lossy(&self.0)
            .chars()
            .flat_map(escape)
            .collect()
    }

    /// Returns the folder that holds this path. The root is its own parent.
    pub fn parent(&self) -> Self {
        Self::from_bytes(&self.0[..memchr::memrchr(b'/', &self.0).unwrap_or(0)])
    }

    /// Returns whether this path is `folder` or lies under it.
    pub fn is_within(&self, folder: &RelPath) -> bool {
        let rest = self.0.strip_prefix(&*folder.0);
        folder.is_root() || matches!(rest, Some([] | [b'/', ..]))
    }
}

/// Yields the root, which is empty, and then each folder on the way to `path`.
pub(crate) fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::once(0)
        .chain(memchr::memchr_iter(b'/', path))
        .map(|end| &path[..end])
}

impl Borrow<[u8]> for RelPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl From<&str> for RelPath {
    fn from(path: &str) -> Self {
        Self::from_bytes(path)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match std::str::from_utf8(&self.0) {
            Ok("") => return f.write_str("."),
            Ok(text) if !text.starts_with('"') && !text.bytes().any(|b| b.is_ascii_control()) => {
                return f.write_str(text);
            }
            _ => {}
        }
        f.write_char('"')?;
        for &byte in self.0.iter() {
            match ESCAPES.iter().find(|(raw, _)| *raw == byte) {
                Some(&(_, letter)) => write!(f, "\\{}", letter as char)?,
                None if byte.is_ascii() && !byte.is_ascii_control() => {
                    f.write_char(byte as char)?
                }
                None => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn unquote(text: &str) -> Option<Vec<u8>> {
    let mut quoted = text.strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = quoted.next() {
        bytes.push(match byte {
            b'"' => return None,
            b'\\' => match quoted.next()? {
                first @ b'0'..=b'3' => {
                    let digits = [first, quoted.next()?, quoted.next()?];
                    u8::from_str_radix(std::str::from_utf8(&digits).ok()?, 8).ok()?
                }
                letter => ESCAPES.iter().find(|(_, known)| *known == letter)?.0,
            },
            _ => byte,
        });
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unprintable_names_are_quoted() {
        assert_eq!(RelPath::from("a b/é.rs").to_string(), "a b/é.rs");
        assert_eq!(RelPath::from_bytes(b"a\n\xff").to_string(), r#""a\n\377""#);
    }

    #[test]
    fn every_name_survives_its_text_form() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet = b"a\"\\\n\t\xff\xc3\xa9 07/";
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..rng.usize(1..8))
                .map(|_| alphabet[rng.usize(..alphabet.len())])
                .collect();
            let path = RelPath::from_bytes(bytes);
            assert_eq!(RelPath::parse(&path.to_string()), path);
        }
    }
}
