//! Guesses, in any language, how many lines do something and how many only comment.

#[derive(Debug, Default, PartialEq)]
pub(crate) struct LineCounts {
    /// These lines branch, assign, call or return.
    pub logic: f32,
    pub comments: f32,
}

impl LineCounts {
    pub fn of(lines: &[&str]) -> Self {
        let mut counts = Self::default();
        for line in lines {
            let line = line.trim_ascii().trim_start_matches("} ");
            // A line that starts with `>` is an example in a docstring.
            if let [b'#' | b'*' | b'>', ..] | [b'/', b'/' | b'*', ..] = line.as_bytes() {
                counts.comments += 1.0;
            } else if starts_with_keyword(line) || line.ends_with([')', ';']) || assigns(line) {
                counts.logic += 1.0;
            }
        }
        counts
    }
}

fn assigns(line: &str) -> bool {
    memchr::memchr_iter(b'=', line.as_bytes()).any(|at| line[at + 1..].starts_with(' '))
}

fn starts_with_keyword(line: &str) -> bool {
    let mut words = line
        .as_bytes()
        .split(|it| !it.is_ascii_lowercase() && *it != b'_');
    matches!(
        words.next().unwrap_or_default(),
        b"if"
            | b"elif"
            | b"elsif"
            | b"else"
            | b"unless"
            | b"for"
            | b"while"
            | b"switch"
            | b"match"
            | b"case"
            | b"when"
            | b"try"
            | b"catch"
            | b"except"
            | b"return"
    )
}

#[cfg(test)]
mod tests {
    use super::LineCounts;

    #[test]
    fn prose_and_data_are_no_logic() {
        let counts = |text: &str| LineCounts::of(&Vec::from_iter(text.lines()));
        assert_eq!(counts("} else {\n  a += 1\n  f(a)\r\n  return").logic, 4.0);
        assert_eq!(
            counts("Returns it.\niffy: 1,\n}\n\n"),
            LineCounts::default()
        );
        let commented = counts("// a = 1;\n >>> f(a)\n# if");
        assert_eq!((commented.logic, commented.comments), (0.0, 3.0));
    }
}
