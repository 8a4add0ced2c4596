//! Reads the output of Python's unittest.
//!
//! A traceback outside a test's failure is left alone: it may have been handled, and nothing
//! marks the end of its message.

use super::findings::Findings;
use super::reader::{Reader, starts_with_any};

/// A deeper stack keeps only its outermost frame and the project's innermost ones.
const MAX_FRAMES: usize = 10;
/// Further lines of an exception's message count as detail.
const MESSAGE_LINES: usize = 3;

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    None,
    /// This follows a line of `=`, which may open a test's failure.
    Rule,
    Heading,
    Frames,
    /// This holds how many lines of the exception's message have been read.
    Message(usize),
}

struct Frame {
    text: String,
    is_library: bool,
    has_source: bool,
}

#[derive(Default)]
pub(super) struct Unittest {
    section: Section,
    /// The frames are held, outermost first, because the exception's message is shown before them.
    frames: Vec<Frame>,
    dropped: usize,
}

impl Reader for Unittest {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        self.section = match self.section {
            _ if is_rule(line, '=') => self.end_traceback(found, Section::Rule),
            Section::None => return read_result(line, found),
            Section::Rule => return self.read_heading(line, found),
            Section::Heading if is_rule(line, '-') => Section::Message(0),
            _ if is_rule(line, '-') => self.end_traceback(found, Section::None),
            _ if line == "Traceback (most recent call last):" => {
                self.end_traceback(found, Section::Frames)
            }
            _ if starts_with_any(line, &["During handling of", "The above exception"]) => {
                self.finish(found);
                found.detail(line);
                Section::Message(0)
            }
            Section::Frames if line.starts_with("  ") => {
                self.read_frame(line);
                Section::Frames
            }
            Section::Frames => {
                found.essential(line);
                Section::Message(1)
            }
            Section::Message(read) if read < MESSAGE_LINES => {
                found.essential(line);
                Section::Message(read + usize::from(!line.is_empty()))
            }
            section => {
                found.detail(line);
                section
            }
        };
        true
    }

    /// Records the frames, innermost first.
    fn finish(&mut self, found: &mut Findings) {
        let essential = 1 + usize::from(self.frames.last().is_some_and(|it| it.is_library));
        for (depth, frame) in self.frames.drain(..).rev().enumerate() {
            found.add(depth < essential, &frame.text);
        }
        match std::mem::take(&mut self.dropped) {
            0 => {}
            dropped => found.detail(&format!("[{dropped} more frames]")),
        }
    }
}

impl Unittest {
    fn end_traceback(&mut self, found: &mut Findings, next: Section) -> Section {
        self.finish(found);
        next
    }

    fn read_heading(&mut self, line: &str, found: &mut Findings) -> bool {
        let Some(parts) = pattern!(r"^(FAIL|ERROR): (\w+) \(([^)]+)\)(.*)").captures(line) else {
            self.section = Section::None;
            return false;
        };
        let name = test_name(&parts[2], &parts[3]);
        found.begin_test(&name, &format!("{} {name}{}", &parts[1], &parts[4]));
        self.section = Section::Heading;
        true
    }

    fn read_frame(&mut self, line: &str) {
        let source = line.trim();
        if let Some(frame) =
            pattern!(r#"^  File "(.*)", line ([0-9]+)(?:, in (.*))?$"#).captures(line)
        {
            // A library's frame is of interest only if it raised.
            self.frames.pop_if(|it| it.is_library);
            if self.frames.len() > MAX_FRAMES {
                self.frames.remove(1);
                self.dropped += 1;
            }
            let function = frame.get(3).map_or("the source", |it| it.as_str());
            self.frames.push(Frame {
                text: format!("{}:{} in {function}", &frame[1], &frame[2]),
                is_library: pattern!(r"/lib/python|site-packages/|^<frozen").is_match(&frame[1]),
                has_source: false,
            });
        } else if let Some(frame) = self.frames.last_mut()
            && !source.trim_matches(['^', '~', ' ']).is_empty()
            && (!frame.has_source || source.starts_with("[Previous line repeated"))
        {
            frame.text += if frame.has_source { " " } else { ": " };
            frame.text += &source[..source.floor_char_boundary(200)];
            frame.has_source = true;
        }
    }
}

/// Reads a line of progress, or the totals.
fn read_result(line: &str, found: &mut Findings) -> bool {
    if line.contains(") ... ")
        && let Some(parts) =
            pattern!(r"^(\w+) \(([\w.]+)\) \.\.\. (ok|skipped '.*'|FAIL|ERROR)$").captures(line)
    {
        match &parts[3] {
            "FAIL" | "ERROR" => found.mention(&test_name(&parts[1], &parts[2]), line),
            _ => found.progress(),
        }
    } else if line.starts_with(['R', 'O', 'F'])
        && pattern!(r"^Ran [0-9]+ tests? in [0-9.]+s$|^(OK|FAILED) \([a-z ]+=[0-9]+.*\)$")
            .is_match(line)
    {
        found.total(line);
    } else {
        return false;
    }
    true
}

/// Before Python 3.11, the brackets hold only the class.
fn test_name(method: &str, brackets: &str) -> String {
    match brackets.ends_with(&format!(".{method}")) {
        true => brackets.to_owned(),
        false => format!("{brackets}.{method}"),
    }
}

fn is_rule(line: &str, mark: char) -> bool {
    line.len() == 70 && line.chars().all(|it| it == mark)
}
