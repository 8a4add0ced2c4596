//! Guesses from one line, in any language, which name it defines and which it calls.
//!
//! Parsing a whole project would take many times longer than indexing it. A wrong guess only moves
//! a file in the ranking.

use std::ops::Range;

use crate::terms::identifiers;

/// A definition's name is among the first words of its line.
const MAX_WORDS_BEFORE: usize = 8;

/// Returns the range of the name that `line` seems to define.
pub(crate) fn defined_name(line: &[u8]) -> Option<Range<usize>> {
    let line = line.trim_ascii_end();
    let indent = line.len() - line.trim_ascii_start().len();
    if !line.get(indent)?.is_ascii_alphabetic() && line[indent] != b'_' {
        return after_marker(line);
    }
    let mut words = identifiers(line).take(MAX_WORDS_BEFORE).peekable();
    let mut follows_keyword = false;
    while let Some(range) = words.next() {
        let word = &line[range.clone()];
        let gap = &line[range.end..words.peek().map_or(line.len(), |next| next.start)];
        let next = gap.trim_ascii_start();
        match word {
            b"func" if next.starts_with(b"(") => {
                let receiver_end = memchr::memchr(b')', line)?;
                return identifiers(line).find(|it| it.start > receiver_end);
            }
            b"self" if follows_keyword => continue,
            b"def" | b"defp" | b"defmodule" | b"fn" | b"fun" | b"func" | b"function" | b"class"
            | b"trait" | b"interface" | b"module" | b"object" | b"protocol" | b"record"
            | b"sub" | b"type" | b"macro_rules"
                if matches!(next, [] | b"* " | b"! ") =>
            {
                follows_keyword = true;
            }
            // In C these words also start a variable or a return type.
            b"struct" | b"enum" | b"union" if !follows_keyword => {
                follows_keyword = line.ends_with(b"{") && !line.contains(&b'(');
                follows_keyword &= !line.contains(&b'=');
            }
            _ if follows_keyword => return Some(range),
            b"if" | b"elif" | b"else" | b"for" | b"while" | b"switch" | b"match" | b"case"
            | b"catch" | b"return" | b"new" | b"throw" | b"raise" | b"await" | b"yield"
            | b"assert" | b"with" | b"import" | b"from" | b"use" | b"not" | b"and" | b"or" => {
                return None;
            }
            b"pub" | b"crate" | b"super" => {}
            _ if next.starts_with(b"(") => {
                let has_type = range.start > indent;
                let opens_body = line.ends_with(b") {") || indent == 0 && line.ends_with(b")");
                let is_header = has_type && gap.starts_with(b"(") || opens_body;
                return (is_header && !line.ends_with(b";")).then_some(range);
            }
            _ if next.starts_with(b"=") => return (indent == 0).then_some(range),
            _ if gap.iter().all(|it| b" \t*&<>[]?".contains(it)) => {}
            _ if indent == 0 && gap == b"::" => {}
            _ => return None,
        }
    }
    None
}

/// Yields the names that `line` seems to call.
pub(crate) fn called_names(line: &str) -> impl Iterator<Item = &str> {
    let defined = defined_name(line.as_bytes());
    let is_call =
        move |it: &Range<usize>| line[it.end..].starts_with('(') && defined.as_ref() != Some(it);
    identifiers(line.as_bytes())
        .filter(is_call)
        .map(|it| &line[it])
}

fn after_marker(line: &[u8]) -> Option<Range<usize>> {
    line.starts_with(b"#define")
        .then(|| identifiers(line).nth(1))?
}

#[cfg(test)]
mod tests {
    fn name(line: &str) -> Option<&str> {
        super::defined_name(line.as_bytes()).map(|range| &line[range])
    }

    #[test]
    fn definitions_are_told_from_uses() {
        for line in [
            "    async def it(self):",
            "pub(crate) fn it<T>(a: T) {",
            "func (s *Server) it(a int) error {",
            "static struct page *it(struct a *b,",
            "it(struct client *c)",
            "struct it {",
            "  public static List<String> it(int a) {",
            "  it(a, b) {\r",
            "export const it = (a) => {",
            "  def self.it",
            "void Widget::it() const",
            "#define it 3",
        ] {
            assert_eq!(name(line), Some("it"), "{line}");
        }
        for line in [
            "    return it(a)",
            "    it(a);",
            "    a = it(b)",
            "    if (it(a)) {",
            "    struct it *a;",
            "    a.it(b) {",
            "// the class it",
            "",
        ] {
            assert_eq!(name(line), None, "{line}");
        }
    }
}
