//! Turns what a program writes to a terminal into the text that a person would be left with.
//!
//! Invariant: the result is valid UTF-8 without control codes other than tab and newline, and
//! does not depend on where the input was split.

/// An unfinished line is passed on at this length, and can no longer be overwritten.
const MAX_PENDING: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Text,
    /// A carriage return was read, so more text replaces the line, as in a progress bar.
    Returned,
    Escape,
    /// An `ESC [` sequence is open. The flag says whether its parameter so far means column one.
    Control {
        first_column: bool,
    },
    /// A title or a link is open, and ends at BEL or `ESC \`.
    Command,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cleaner {
    state: State,
    /// The state that an escape sequence returns to.
    resume: State,
    line: Vec<u8>,
}

impl Cleaner {
    /// Appends the lines that `bytes` completes to `out`.
    pub fn push(&mut self, mut bytes: &[u8], out: &mut String) {
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.state == State::Text && is_text(byte) {
                let fits = &bytes[..bytes.len().min(MAX_PENDING - self.line.len())];
                let run = fits.iter().position(|&b| !is_text(b)).unwrap_or(fits.len());
                self.line.extend_from_slice(&bytes[..run]);
                bytes = &bytes[run..];
            } else {
                self.step(byte, out);
                bytes = rest;
            }
            if self.line.len() >= MAX_PENDING {
                self.pass_on_whole_characters(out);
            }
        }
    }

    pub fn finish(self, out: &mut String) {
        out.push_str(&String::from_utf8_lossy(&self.line));
    }

    fn step(&mut self, byte: u8, out: &mut String) {
        use State::*;
        self.state = match (self.state, byte) {
            // A newline also ends an escape sequence, so a broken one swallows at most one line.
            (_, b'\n') => {
                out.push_str(&String::from_utf8_lossy(&self.line));
                out.push('\n');
                self.line.clear();
                Text
            }
            (Text | Returned, 0x1b) => {
                self.resume = self.state;
                Escape
            }
            (Text | Returned, b'\r') => Returned,
            (Text, 0x08) => {
                while self.line.pop().is_some_and(is_continuation) {}
                Text
            }
            // NUL is shown, because it separates the names that `find -print0` prints.
            (Text, 0) => {
                self.line.extend_from_slice("␀".as_bytes());
                Text
            }
            (Returned, _) if is_text(byte) => {
                self.line.clear();
                self.line.push(byte);
                Text
            }
            (Text | Returned, _) => self.state,
            (Escape, b'[') => Control { first_column: true },
            (Escape, b']' | b'P' | b'_' | b'^') => Command,
            (Escape, 0x20..=0x2f) | (Command, 0x1b) => Escape,
            (Control { first_column: true }, b'G') => Returned,
            (Control { first_column }, 0x20..=0x3f) => Control {
                first_column: first_column && matches!(byte, b'0' | b'1'),
            },
            (Escape | Control { .. }, _) | (Command, 0x07) => self.resume,
            (Command, _) => Command,
        };
    }

    fn pass_on_whole_characters(&mut self, out: &mut String) {
        let last_four = self.line.len() - 4..self.line.len();
        let last_start = last_four.rev().find(|&at| !is_continuation(self.line[at]));
        let end = last_start.unwrap_or(self.line.len());
        out.push_str(&String::from_utf8_lossy(&self.line[..end]));
        self.line.drain(..end);
    }
}

fn is_text(byte: u8) -> bool {
    (byte >= 0x20 && byte != 0x7f) || byte == b'\t'
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean(bytes: &[u8], chunk: usize) -> String {
        let (mut cleaner, mut out) = (Cleaner::default(), String::new());
        bytes
            .chunks(chunk)
            .for_each(|bytes| cleaner.push(bytes, &mut out));
        cleaner.finish(&mut out);
        out
    }

    #[test]
    fn terminal_output_becomes_plain_text_wherever_it_is_split() {
        let cases: &[(&[u8], &str)] = &[
            (b"\x1b[1;31mred\x1b[0m\x1b(B\n", "red\n"),
            (b"10%\r50%\r\x1b[K100%\r\ndone\r", "100%\ndone"),
            (b"-\x1b[1G\x1b[0Kbuilt\n", "built\n"),
            (b"\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07!", "link!"),
            (b"\x1b]broken\nnext", "\nnext"),
            ("a€\x08b\t€\x07".as_bytes(), "ab\t€"),
            (b"caf\xe9\0x\n", "caf\u{fffd}␀x\n"),
        ];
        for (raw, expected) in cases {
            for chunk in 1..=raw.len() {
                assert_eq!(clean(raw, chunk), *expected);
            }
        }
    }

    #[test]
    fn an_endless_line_is_kept_whole_without_being_held() {
        let line = "€".repeat(MAX_PENDING);
        assert!(clean(line.as_bytes(), 1000) == line);
        let mut cleaner = Cleaner::default();
        cleaner.push(line.as_bytes(), &mut String::new());
        assert!(cleaner.line.len() < MAX_PENDING);
    }
}
