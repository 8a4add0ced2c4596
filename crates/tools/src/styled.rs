//! A reply's text, with the parts that a terminal may colour.

use protocol::methods::mcp::{Span, Style, ToolReply};

#[derive(Default)]
pub(crate) struct Styled {
    /// Plain text may be appended to this directly.
    pub text: String,
    spans: Vec<Span>,
}

impl Styled {
    /// Starts with a heading line.
    pub fn headed(heading: &str) -> Self {
        let mut styled = Self::default();
        styled.push_line(Style::Heading, heading);
        styled
    }

    /// Takes plain text whose first line is its heading.
    pub fn with_first_line(text: String) -> Self {
        let end = text.find('\n').unwrap_or(text.len());
        Self {
            text,
            spans: vec![Span {
                start: 0,
                end,
                style: Style::Heading,
            }],
        }
    }

    pub fn push(&mut self, style: Style, text: &str) {
        let start = self.text.len();
        self.text += text;
        self.spans.push(Span {
            start,
            end: self.text.len(),
            style,
        });
    }

    pub fn push_line(&mut self, style: Style, line: &str) {
        self.push(style, line);
        self.text.push('\n');
    }

    pub fn append(&mut self, other: &Self) {
        let offset = self.text.len();
        self.spans
            .extend(other.spans.iter().map(|span| span.moved(offset)));
        self.text += &other.text;
    }

    /// Ends the last line, unless it has ended or there is none.
    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}

impl From<String> for Styled {
    fn from(text: String) -> Self {
        Self {
            text,
            spans: Vec::new(),
        }
    }
}

impl From<Styled> for ToolReply {
    fn from(styled: Styled) -> Self {
        let mut reply = Self::text(styled.text);
        reply.details.spans = styled.spans;
        reply
    }
}
