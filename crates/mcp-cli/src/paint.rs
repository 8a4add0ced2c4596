//! Colours text for a terminal, without changing it.

use anstyle::{AnsiColor, Style};
use protocol::methods::mcp::{self, Span};

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub(crate) const HEADING: Style = Style::new().bold();

pub(crate) fn styled(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn error(text: &str) -> String {
    text.strip_prefix("error:").map_or_else(
        || text.to_owned(),
        |rest| styled(BAD.bold(), "error:") + rest,
    )
}

/// Colours the spans that lie in `text`, which starts `offset` bytes into its reply.
pub(crate) fn spans(text: &str, offset: usize, spans: &[Span]) -> String {
    let (mut painted, mut done) = (String::new(), 0);
    for span in spans.iter().filter(|span| span.start >= offset) {
        let (start, end) = (span.start - offset, span.end.saturating_sub(offset));
        let Some((plain, coloured)) = text.get(done..start).zip(text.get(start..end)) else {
            break;
        };
        let style = match span.style {
            mcp::Style::Heading => HEADING,
            mcp::Style::Label => AnsiColor::Cyan.on_default(),
            mcp::Style::LineNumber | mcp::Style::Added => GOOD,
            mcp::Style::Removed => BAD,
        };
        painted.extend([plain, &styled(style, coloured)]);
        done = end;
    }
    painted + &text[done..]
}
