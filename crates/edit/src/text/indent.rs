//! Converts new lines from the indentation that the caller assumed to the file's own.

use std::collections::BTreeMap;

pub(crate) fn of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub(crate) fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// Holds the indentation of each matched line, as the caller gave it and as the file has it.
pub(crate) struct Reindent<'a> {
    /// The key is the given width, and then the line's index. Blank lines are left out.
    models: BTreeMap<(usize, usize), (&'a str, &'a str)>,
    /// Holds the scale for a new line that is indented without tabs, and for one with them.
    scales: [Scale; 2],
}

/// The file's indent character, and the width of a level for the caller and for the file.
type Scale = (&'static str, usize, usize);

impl<'a> Reindent<'a> {
    pub fn new(given: &[&'a str], actual: &[&'a str]) -> Self {
        let lines = given.iter().zip(actual).enumerate();
        let (keys, pairs): (Vec<_>, Vec<_>) = lines
            .filter(|(_, (given, _))| !is_blank(given))
            .map(|(index, (given, actual))| ((of(given).len(), index), (of(given), of(actual))))
            .unzip();
        Reindent {
            scales: [false, true].map(|has_tab| Self::scale(&pairs, has_tab)),
            models: keys.into_iter().zip(pairs).collect(),
        }
    }

    /// Returns the matched line of the most similar depth, and among equals the nearest.
    fn model(&self, width: usize, near: usize) -> Option<(&'a str, &'a str)> {
        let neighbours = |key| {
            let below = self.models.range(..key).next_back();
            below.into_iter().chain(self.models.range(key..).next())
        };
        let widths = neighbours((width, 0)).map(|((width, _), _)| *width);
        let candidates = widths.flat_map(|width| neighbours((width, near)));
        let best = candidates.min_by_key(|&(&(given, index), _)| {
            (given.abs_diff(width), index.abs_diff(near), index)
        });
        best.map(|(_, pair)| *pair)
    }

    /// Indents `line`, which is at about index `near`, as the file would.
    pub fn apply(&self, line: &str, near: usize) -> String {
        let indent = of(line);
        let model = self.model(indent.len(), near);
        let Some((given, actual)) = model.filter(|_| !is_blank(line)) else {
            return line.into();
        };
        let (unit, given_step, actual_step) = self.scales[usize::from(indent.contains('\t'))];
        let steps = indent.len().abs_diff(given.len()) * actual_step / given_step;
        let body = &line[indent.len()..];
        if indent.len() >= given.len() {
            format!("{actual}{}{body}", unit.repeat(steps))
        } else {
            format!("{}{body}", &actual[..actual.len().saturating_sub(steps)])
        }
    }

    fn scale(pairs: &[(&str, &str)], line_has_tab: bool) -> Scale {
        const TAB_WIDTH: usize = 4;
        let pairs = || pairs.iter();
        let gave_tabs = line_has_tab || pairs().any(|(given, _)| given.contains('\t'));
        let has_tabs = pairs()
            .find(|(_, actual)| !actual.is_empty())
            .map_or(gave_tabs, |(_, actual)| actual.contains('\t'));
        let unit = if has_tabs { "\t" } else { " " };
        let measured = pairs()
            .zip(pairs().skip(1))
            .map(|(a, b)| (a.0.len().abs_diff(b.0.len()), a.1.len().abs_diff(b.1.len())))
            .rfind(|&(given, actual)| given > 0 && actual > 0);
        // A first line quoted without its indentation must not pass for another indent width.
        let proportional = |&(step, actual_step): &(usize, usize)| {
            pairs().all(|(given, actual)| given.len() * actual_step == actual.len() * step)
        };
        let measured = measured.filter(|steps| gave_tabs != has_tabs || proportional(steps));
        let (given, actual) = measured.unwrap_or(match (gave_tabs, has_tabs) {
            (false, true) => (TAB_WIDTH, 1),
            (true, false) => (1, TAB_WIDTH),
            _ => (1, 1),
        });
        (unit, given, actual)
    }
}
