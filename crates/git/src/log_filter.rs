//! Checks a log's filter, and turns its dates into instants.

use jiff::civil;

use crate::backend::Caller;
use crate::error::{Error, Result};
use crate::model::{Date, LogFilter};
use crate::program::Program;

const MAX_TEXT_BYTES: usize = 4096;

/// Git knows each of these by its first three letters or more. The months come first.
const NAMES: &str = "january february march april may june july august september october \
    november december monday tuesday wednesday thursday friday saturday sunday";
/// Git also knows each of these with a final `s`.
const WORDS: &str = "second minute hour day week month year ago last yesterday now noon midnight \
    am pm one two three four five six seven eight nine ten t z utc gmt";

pub fn resolve(caller: &Caller<'_>, filter: &LogFilter) -> Result<LogFilter<Date>> {
    let texts = [
        ("author", &filter.author),
        ("message", &filter.message),
        ("since", &filter.since),
        ("until", &filter.until),
    ];
    for (name, text) in texts {
        if matches!(text, Some(text) if text.len() > MAX_TEXT_BYTES || text.contains(['\0', '\n']))
        {
            return Err(Error::BadRequest(format!(
                "`{name}` must be one line of at most {MAX_TEXT_BYTES} bytes"
            )));
        }
    }
    let instant = |name: &str, text: &Option<String>| -> Result<Option<Date>> {
        let Some(text) = text else { return Ok(None) };
        let exact = exact_form(text.trim(), name == "until").ok_or_else(|| {
            Error::BadRequest(format!(
                "`{name}` is not a date: {text:?}; write 2024-03-01, 2024-03-01T14:30Z or 2 weeks ago"
            ))
        })?;
        Program::new(caller, "a date").instant(&exact).map(Some)
    };
    Ok(LogFilter {
        author: filter.author.clone(),
        message: filter.message.clone(),
        ignore_case: filter.ignore_case,
        since: instant("since", &filter.since)?,
        until: instant("until", &filter.until)?,
    })
}

/// Rewrites a date for git, which takes any text that it does not know for the present, and fills
/// in what is missing from the present. Here a day, a month or a year counts whole.
fn exact_form(text: &str, is_end: bool) -> Option<String> {
    let time = if is_end { "23:59:59" } else { "00:00:00" };
    let numbers = text.split(['-', '/']).map(str::parse::<i16>);
    let numbers: Vec<_> = numbers.collect::<Result<_, _>>().unwrap_or_default();
    if let [year @ 1000..=9999, ref rest @ ..] = numbers[..] {
        let part = |at: usize| i8::try_from(*rest.get(at).unwrap_or(&1)).ok();
        let first = civil::Date::new(year, part(0)?, part(1)?).ok()?;
        let day = match (rest.len(), is_end) {
            (3.., _) => return None,
            (0, true) => first.last_of_year(),
            (1, true) => first.last_of_month(),
            _ => first,
        };
        // Git reads only these years.
        return Some(match year {
            ..1970 => "1970-01-02 00:00:00".to_owned(),
            2100.. => "2099-12-30 00:00:00".to_owned(),
            _ => format!("{day} {time}"),
        });
    }
    if let Some((day, _)) = text
        .split_once(['T', ' '])
        .filter(|(day, _)| day.contains('-'))
    {
        exact_form(day, is_end)?;
    }
    let lowercase = text.to_lowercase();
    if lowercase == "today" {
        return Some(if is_end { "now" } else { "midnight" }.to_owned());
    }
    let words = lowercase.split(|letter: char| !letter.is_alphabetic());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_name = |word: &&str| word.len() >= 3 && NAMES.split(' ').any(|it| it.starts_with(word));
    let is_word = |word: &&str| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        WORDS.split(' ').any(|it| it == singular)
    };
    if !text.contains(char::is_alphanumeric) || !words.iter().all(|it| is_name(it) || is_word(it)) {
        return None;
    }
    if let [month, year] = Vec::from_iter(lowercase.split_whitespace())[..]
        && year.len() == 4
        && is_name(&month)
    {
        let number = NAMES.split(' ').position(|it| it.starts_with(month))? + 1;
        return exact_form(&format!("{year}-{number}"), is_end);
    }
    let names_a_day =
        numbers.len() == 3 || !words.is_empty() && words.iter().all(is_name) && !text.contains(':');
    Some(match names_a_day {
        true => format!("{text} {time}"),
        false => text.to_owned(),
    })
}
