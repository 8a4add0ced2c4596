//! Colour for a terminal. It never changes the text.

use anstyle::{AnsiColor, Style};

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub(crate) const HEADING: Style = Style::new().bold();
const PLACE: Style = AnsiColor::Cyan.on_default();

pub(crate) fn styled(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn error(text: &str) -> String {
    text.strip_prefix("error:").map_or_else(
        || text.to_owned(),
        |rest| styled(BAD.bold(), "error:") + rest,
    )
}

pub(crate) fn reply(tool: &str, text: &str) -> String {
    let lines: Vec<_> = text
        .split('\n')
        .enumerate()
        .map(|(index, line)| paint_line(tool, index, line))
        .collect();
    lines.join("\n")
}

fn paint_line(tool: &str, index: usize, line: &str) -> String {
    let content = line.trim_start();
    let number_end = line.len()
        - content
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .len();
    let is_numbered = content.starts_with(|c: char| c.is_ascii_digit())
        && line[number_end..].starts_with([':', '-']);
    let style = match tool {
        "grep" | "code" if is_numbered => {
            return styled(GOOD, &line[..number_end]) + &line[number_end..];
        }
        "grep" | "code" if content.starts_with('#') => PLACE,
        "grep" | "code" if content == line => HEADING,
        "git" if line.starts_with('+') => GOOD,
        "git" if line.starts_with('-') => BAD,
        "git" if line.starts_with("@@") => PLACE,
        "read" if line.starts_with("==> ") => HEADING,
        _ if index == 0 => HEADING,
        _ => Style::new(),
    };
    styled(style, line)
}
