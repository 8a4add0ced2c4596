//! Tells who awaits an answer to a line that is not valid JSON.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub(crate) enum Envelope {
    /// The id is null where it cannot be read.
    Request(Value),
    /// This is the client's answer to a request of ours. It is never answered in turn.
    Response(Value),
    Notification,
}

impl Envelope {
    /// Reads the outermost object's members, and skips their values whatever is wrong with those.
    pub(crate) fn of(line: &[u8]) -> Self {
        let (mut id, mut method, mut is_response) = (None, None, false);
        let (mut closers, mut rest) = (Vec::new(), line);
        while let Some(byte) = rest.first() {
            let token;
            (token, rest) = rest.split_at(token_length(rest));
            match byte {
                b'{' => closers.push(b'}'),
                b'[' => closers.push(b']'),
                // A brace also closes the lists that were left open inside its object.
                b'}' => while closers.pop() == Some(b']') {},
                b']' => drop(closers.pop_if(|it| *it == b']')),
                b'"' if closers == b"}" => match (token, value_after(rest)) {
                    (b"\"id\"", value @ Some(_)) => id = value,
                    (b"\"method\"", value @ Some(_)) => method = value,
                    (b"\"result\"" | b"\"error\"", Some(_)) => is_response = true,
                    _ => {}
                },
                _ => {}
            }
        }
        let is_notification = method.is_some_and(|it| it.starts_with(b"\"notifications/"));
        let id = id.or_else(|| trailing_id(line).filter(|_| !is_notification));
        // A line whose brackets all match has hidden no id.
        let is_whole = closers.is_empty() && method.is_some();
        let parsed = id.and_then(|it| serde_json::from_slice(it).ok());
        let parsed = parsed.filter(|it: &Value| it.is_string() || it.is_number());
        match id {
            _ if is_response && method.is_none() => Self::Response(parsed.unwrap_or_default()),
            None if is_notification || is_whole => Self::Notification,
            _ => Self::Request(parsed.unwrap_or_default()),
        }
    }
}

/// Returns the length of the string or number that `text` starts with, and 1 for anything else.
fn token_length(text: &[u8]) -> usize {
    let mut bytes = text.iter();
    if bytes.next() != Some(&b'"') {
        let in_number = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        return text.iter().take_while(in_number).count().max(1);
    }
    while let Some(&byte) = bytes.next() {
        match byte {
            b'"' => break,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    text.len() - bytes.len()
}

/// Returns the first token of a member's value, given the text after its key. A token at the very
/// end may have been cut, so it does not count.
fn value_after(text: &[u8]) -> Option<&[u8]> {
    let value = text.trim_ascii().strip_prefix(b":")?.trim_ascii_start();
    let length = token_length(value);
    (length < value.len()).then(|| &value[..length])
}

/// Finds an id that follows the parameters, where a stray quote or brace in those has hidden it.
fn trailing_id(line: &[u8]) -> Option<&[u8]> {
    const KEY: &[u8] = b"\"id\"";
    let at = line.windows(KEY.len()).rposition(|it| it == KEY)?;
    let (before, after) = (&line[..at], &line[at + KEY.len()..]);
    let before = before.trim_ascii_end().strip_suffix(b",")?.trim_ascii_end();
    // An `id` among the arguments is followed by more braces, and may be another call's.
    let is_outermost = after.iter().filter(|&&byte| byte == b'}').count() == 1
        && (before.ends_with(b"}") || before.ends_with(b"\"2.0\""));
    value_after(after).filter(|_| is_outermost)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_id_counts() {
        for (line, id) in [
            (
                r#"{"params":{"id":1,"a":"\"id\":2}"},"id" : "x\"y"}"#,
                "x\"y".into(),
            ),
            (r#"{"method":"m","params":{"a":[1,2},"id":7}"#, 7.into()),
            (
                r#"{"params":{"a":"5" wide"},"jsonrpc":"2.0","id":7}"#,
                7.into(),
            ),
            (
                r#"{"params":{"arguments":{},"id":7,"jsonrpc":"2.0"}"#,
                7.into(),
            ),
            (r#"{"params":{"a":1}},"id":7}"#, 7.into()),
            (r#"{"method":"id","params":{"a":"x,"id":7}}"#, Value::Null),
            (r#"{"method":"m","params":{"a":{"b":1,"id":7}"#, Value::Null),
            (r#"{"method":"m","id":12"#, Value::Null),
            (r#"[{"id":1,"method":"m"}]"#, Value::Null),
        ] {
            assert_eq!(
                Envelope::of(line.as_bytes()),
                Envelope::Request(id),
                "{line}"
            );
        }
    }
}
