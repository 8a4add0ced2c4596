//! Reads and prints the paths of keys, such as `jobs.test.steps[0]` and `exports."./a.js"`.

/// Prints one key. It is quoted, as a JSON string, if it could be mistaken for anything else.
pub(crate) fn key(name: &str) -> String {
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || ".[]\"'\\".contains(c);
    match name.is_empty() || name.contains(is_odd) {
        true => serde_json::Value::from(name).to_string(),
        false => name.to_owned(),
    }
}

pub(crate) fn index(index: usize) -> String {
    format!("[{index}]")
}

/// Appends a printed key, index or path.
pub(crate) fn push(path: &mut String, step: &str) {
    if !path.is_empty() && !step.starts_with('[') {
        path.push('.');
    }
    path.push_str(step);
}

/// Returns `path` as it would be printed. It may also be spelt `.a['b']`, as in jq or JavaScript.
pub(crate) fn normalise(path: &str) -> Option<String> {
    prefixes(path).last()
}

/// Yields `path` as it would be printed up to each of its steps, or nothing if it is malformed.
pub(crate) fn prefixes(path: &str) -> impl Iterator<Item = String> + use<> {
    let steps = steps(path).into_iter().flatten();
    steps.scan(String::new(), |printed, step| {
        match step {
            Step::Key(name) => push(printed, &key(&name)),
            Step::Index(at) => push(printed, &index(at)),
        }
        Some(printed.clone())
    })
}

/// Returns `path` with only dots between its steps, so that `a."b.c"[0]` equals `a.b.c.0`.
pub(crate) fn flatten(path: &str) -> String {
    let spell = |step| match step {
        Step::Key(name) => name,
        Step::Index(at) => at.to_string(),
    };
    match steps(path) {
        Some(steps) => Vec::from_iter(steps.into_iter().map(spell)).join("."),
        None => path.to_owned(),
    }
}

enum Step {
    Key(String),
    Index(usize),
}

fn steps(path: &str) -> Option<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), path);
    while !rest.is_empty() {
        rest = rest.strip_prefix('.').unwrap_or(rest);
        let (step, after) = if let Some(inner) = rest.strip_prefix('[') {
            let (step, after) = quoted(inner).or_else(|| {
                let (digits, after) = inner.split_at(inner.find(']')?);
                Some((Step::Index(digits.parse().ok()?), after))
            })?;
            (step, after.strip_prefix(']')?)
        } else if let Some(found) = quoted(rest) {
            found
        } else {
            let end = rest.find(['.', '[']).unwrap_or(rest.len());
            let (name, after) = rest.split_at(Some(end).filter(|&end| end > 0)?);
            (Step::Key(name.to_owned()), after)
        };
        if !after.is_empty() && !after.starts_with(['.', '[']) {
            return None;
        }
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

/// Reads the quoted key at the start of `text`, and returns what follows it too.
fn quoted(text: &str) -> Option<(Step, &str)> {
    if let Some(inner) = text.strip_prefix('\'') {
        let (name, after) = inner.split_once('\'')?;
        return Some((Step::Key(name.to_owned()), after));
    }
    text.strip_prefix('"')?;
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let name = strings.next()?.ok()?;
    Some((Step::Key(name), &text[strings.byte_offset()..]))
}
