//! Finds a file and a line number in a line of output.

use regex::bytes::Regex;

/// A place that a command's output names. Nothing says that the file exists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The candidates for the path. The first reaches back over spaces, which a path may hold.
    pub paths: [String; 2],
    pub line: usize,
}

/// Matches `File "a.py", line 3`, `a.rs:3`, `a.ts(3,`, `A.java:[3,` and `a.pl line 3`.
pub(super) fn pattern() -> &'static Regex {
    pattern!(
        r#"File\ "([^"]+)",\ line\ (\d+)
        | ([^\s:"'`()\[\]<>,=]+\.[A-Za-z]\w*|\b[A-Z][a-z]+file) (?: :\[? | \( | ,?\ (?:on\ )?line\ ) (\d+)"#
    )
}

impl Place {
    pub(super) fn in_line(text: &str) -> Option<Self> {
        let found = pattern().captures(text.as_bytes())?;
        let (path, number) = (
            found.get(1).or(found.get(3))?,
            found.get(2).or(found.get(4))?,
        );
        let word = text.get(path.range())?;
        let before = text.get(..path.end())?.trim_start();
        let wide = match found.get(1) {
            Some(_) => word,
            None => before.rsplit('(').next()?.trim_start_matches("at "),
        };
        Some(Self {
            paths: [wide, word].map(|it| it.trim_start_matches("//").to_owned()),
            line: text
                .get(number.range())?
                .parse()
                .ok()
                .filter(|it| *it > 0)?,
        })
    }

    /// Reads a line that starts with `line:column`, below a line that names the file.
    pub(super) fn under_path(path: &str, text: &str) -> Option<Self> {
        let (number, _) = text.trim_start().split_once(':')?;
        Some(Self {
            paths: [path.trim().to_owned(), path.trim().to_owned()],
            line: number.parse().ok().filter(|it| *it > 0)?,
        })
    }
}
