//! Converts new lines from the indentation that the caller assumed to the file's own.

pub(crate) fn of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub(crate) fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// Holds the indentation of each matched line, as the caller gave it and as the file has it.
pub(crate) struct Reindent<'a> {
    pairs: Vec<Option<(&'a str, &'a str)>>,
}

impl<'a> Reindent<'a> {
    pub fn new(given: &[&'a str], actual: &[&'a str]) -> Self {
        let pair = |(given, actual): (&&'a str, &&'a str)| {
            (!is_blank(given)).then(|| (of(given), of(actual)))
        };
        Reindent {
            pairs: given.iter().zip(actual).map(pair).collect(),
        }
    }

    /// Indents `line` as the file would. The model is the matched line of the most similar depth,
    /// and among equals the one nearest to index `near`.
    pub fn apply(&self, line: &str, near: usize) -> String {
        let indent = of(line);
        let model = self
            .pairs
            .iter()
            .enumerate()
            .filter_map(|(index, pair)| Some((index, (*pair)?)))
            .min_by_key(|(index, (given, _))| {
                (given.len().abs_diff(indent.len()), index.abs_diff(near))
            });
        let Some((_, (given, actual))) = model.filter(|_| !is_blank(line)) else {
            return line.into();
        };
        let (unit, given_step, actual_step) = self.scale(indent);
        let steps = indent.len().abs_diff(given.len()) * actual_step / given_step;
        let body = &line[indent.len()..];
        if indent.len() >= given.len() {
            format!("{actual}{}{body}", unit.repeat(steps))
        } else {
            format!("{}{body}", &actual[..actual.len().saturating_sub(steps)])
        }
    }

    /// Returns the file's indent character, and the width of a level for the caller and the file.
    fn scale(&self, indent: &str) -> (&'static str, usize, usize) {
        const TAB_WIDTH: usize = 4;
        let pairs = || self.pairs.iter().flatten();
        let gave_tabs = indent.contains('\t') || pairs().any(|(given, _)| given.contains('\t'));
        let has_tabs = pairs()
            .find(|(_, actual)| !actual.is_empty())
            .map_or(gave_tabs, |(_, actual)| actual.contains('\t'));
        let unit = if has_tabs { "\t" } else { " " };
        let measured = pairs()
            .zip(pairs().skip(1))
            .map(|(a, b)| (a.0.len().abs_diff(b.0.len()), a.1.len().abs_diff(b.1.len())))
            .filter(|&(given, actual)| given > 0 && actual > 0)
            .last();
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
