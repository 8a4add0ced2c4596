//! The last check of a reply for secrets.
//!
//! Files, logs and diffs are masked where they are read, before anything is cut. This catches what
//! comes from elsewhere, such as a path, a branch's name or a language server's message.

use protocol::methods::mcp::{Content, ToolReply};
use secrets::Masker;

/// Masks a reply's texts, and moves its spans with them.
pub fn mask(masker: &Masker, reply: &mut ToolReply) {
    let mut text_start = 0;
    for content in &mut reply.content {
        let Content::Text { text } = content else {
            continue;
        };
        let found = masker.find(text.as_bytes());
        for (range, marker) in found.into_iter().rev() {
            let (start, end) = (text_start + range.start, text_start + range.end);
            let edges = reply
                .details
                .spans
                .iter_mut()
                .flat_map(|it| [&mut it.start, &mut it.end]);
            for edge in edges.filter(|edge| **edge > start) {
                *edge = start + marker.len() + edge.saturating_sub(end);
            }
            text.replace_range(range, marker);
        }
        text_start += text.len();
    }
}

#[cfg(test)]
mod tests {
    use protocol::methods::mcp::{Span, Style};

    use super::*;

    #[test]
    fn spans_cover_the_same_words_afterwards() {
        let mut reply = ToolReply::text("a made-up-value-0001 b");
        let span = |(start, end)| Span {
            start,
            end,
            style: Style::Label,
        };
        reply.details.spans = [(0, 1), (2, 20), (21, 22)].map(span).into();
        mask(
            &secrets::Store::masker_of(&[("KEY", "made-up-value-0001")]),
            &mut reply,
        );
        assert!(matches!(&reply.content[0], Content::Text { text } if text == "a [masked:KEY] b"));
        assert_eq!(reply.details.spans, [(0, 1), (2, 14), (15, 16)].map(span));
    }
}
