//! Python's own tracebacks, and unittest.

use std::collections::VecDeque;

use super::Reader;
use super::findings::{Findings, Severity};

/// Of a deeper stack, the innermost frames are kept, and the outermost.
const MAX_FRAMES: usize = 12;

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    None,
    /// After the rule that opens a test's failure.
    Heading,
    Frames,
    /// The rest of a test's failure: a diff, or another traceback.
    Message,
}

struct Frame {
    text: String,
    is_library: bool,
    has_source: bool,
}

#[derive(Default)]
pub(super) struct Python {
    section: Section,
    is_in_test: bool,
    /// Outermost first. They wait for the exception, which is told before them.
    frames: VecDeque<Frame>,
    dropped: usize,
}

impl Reader for Python {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        match self.section {
            _ if line == "Traceback (most recent call last):" => {
                self.flush(line, found);
                self.section = Section::Frames;
            }
            Section::Frames if line.starts_with("  ") => self.read_frame(line),
            Section::Frames => {
                self.flush(line, found);
                self.section = if self.is_in_test {
                    Section::Message
                } else {
                    Section::None
                };
            }
            _ if is_rule(line, '=') => {
                (self.section, self.is_in_test) = (Section::Heading, false);
            }
            Section::Heading if !self.is_in_test => return self.read_heading(line, found),
            Section::Heading if is_rule(line, '-') => self.section = Section::Message,
            Section::Message if is_rule(line, '-') => {
                (self.section, self.is_in_test) = (Section::None, false);
            }
            Section::Heading | Section::Message => found.detail(line),
            Section::None => return read_result(line, found),
        }
        true
    }

    fn finish(&mut self, found: &mut Findings) {
        self.flush("a traceback that was cut short", found);
    }
}

impl Python {
    fn read_heading(&mut self, line: &str, found: &mut Findings) -> bool {
        let heading = pattern!(r"^(FAIL|ERROR): (\w+) \(([\w.]+)\)(.*)");
        let Some(parts) = heading.captures(line) else {
            self.section = Section::None;
            return false;
        };
        let name = test_name(&parts[2], &parts[3]);
        found.begin_test(&name, &format!("{} {name}{}", &parts[1], &parts[4]));
        (self.section, self.is_in_test) = (Section::Heading, true);
        true
    }

    fn read_frame(&mut self, line: &str) {
        let source = line.trim();
        if let Some(frame) =
            pattern!(r#"^  File "(.*)", line ([0-9]+)(?:, in (.*))?$"#).captures(line)
        {
            if self.frames.len() == MAX_FRAMES {
                self.frames.remove(1);
                self.dropped += 1;
            }
            let function = frame.get(3).map_or("the source", |it| it.as_str());
            self.frames.push_back(Frame {
                text: format!("{}:{} in {function}", &frame[1], &frame[2]),
                is_library: pattern!(r"/lib/python|site-packages/|^<frozen").is_match(&frame[1]),
                has_source: false,
            });
        } else if let Some(frame) = self.frames.back_mut()
            && !source.trim_matches(['^', '~', ' ']).is_empty()
            && (!frame.has_source || source.starts_with("[Previous line repeated"))
        {
            frame.text += if frame.has_source { " " } else { ": " };
            frame.text += &source[..source.floor_char_boundary(200)];
            frame.has_source = true;
        }
    }

    /// Tells `exception`, and then its frames from the innermost out.
    fn flush(&mut self, exception: &str, found: &mut Findings) {
        if self.section != Section::Frames {
            return;
        }
        if self.is_in_test {
            found.essential(exception);
        } else {
            found.begin(Severity::Failure, exception);
        }
        let raised = self.frames.pop_back();
        let mut own = self.frames.drain(..).rev().filter(|it| !it.is_library);
        let nearest_own = raised
            .as_ref()
            .filter(|it| it.is_library)
            .and_then(|_| own.next());
        raised
            .iter()
            .chain(&nearest_own)
            .for_each(|frame| found.essential(&frame.text));
        own.for_each(|frame| found.detail(&frame.text));
        match std::mem::take(&mut self.dropped) {
            0 => {}
            dropped => found.detail(&format!("[{dropped} more frames]")),
        }
    }
}

/// A line of unittest's progress or totals.
fn read_result(line: &str, found: &mut Findings) -> bool {
    if line.contains(") ... ")
        && let Some(parts) =
            pattern!(r"^(\w+) \(([\w.]+)\) \.\.\. (ok|skipped|FAIL|ERROR)").captures(line)
    {
        match &parts[3] {
            "ok" | "skipped" => found.routine(),
            _ => found.mention(&test_name(&parts[1], &parts[2]), line),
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
