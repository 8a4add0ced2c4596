//! Picks the texts to mask out of a named value.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::marker::{MARKER_START, is_name_char};
use crate::names::{is_ordinary, is_secret_name, names_secret_url};

/// A longer line is masked in pieces of this size.
const MAX_VALUE_BYTES: usize = 8 << 10;
/// A URL's user name of this length, without a password, is taken for a token.
const MIN_TOKEN_BYTES: usize = 16;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// One line of text to mask, with the name that its marker gives.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    pub(crate) name: String,
    pub(crate) value: String,
}

/// Returns the secrets in an environment variable.
pub fn of_variable(name: &str, value: &str) -> Vec<Secret> {
    let mut found = Found::default();
    found.setting(name, value);
    found.0
}

#[derive(Default)]
pub(crate) struct Found(pub Vec<Secret>);

impl Found {
    /// Adds the value if its name suggests a secret, and any credentials inside it.
    pub fn setting(&mut self, name: &str, value: &str) {
        match is_secret_name(name) {
            true => self.secret(name, value),
            false => self.parts(name, value),
        }
    }

    /// Adds the value whatever its name is, and any credentials inside it.
    pub fn secret(&mut self, name: &str, value: &str) {
        let value = value.trim();
        let is_url = value
            .split_once("://")
            .is_some_and(|it| it.0.chars().all(is_name_char));
        let is_document = value.contains('\n') && json_object(value).is_some();
        if !is_document && (!is_url || names_secret_url(name)) {
            // A key's lines are often written with `\n` between them.
            let lines = value.lines().flat_map(|line| line.split("\\n"));
            let has_lines = value.contains('\n') || value.starts_with("-----");
            match has_lines {
                true => lines.for_each(|line| self.line(name, line)),
                false => self.line(name, value),
            }
        }
        if let Some((scheme, token)) = value.split_once(' ')
            && ["basic", "bearer", "token"].contains(&&*scheme.to_ascii_lowercase())
        {
            self.line(name, token);
        }
        // npm keeps `user:password`, or a password, in base64.
        if matches!(name, "_auth" | "_password")
            && let Some(text) =
                (BASE64_STANDARD.decode(value).ok()).and_then(|it| String::from_utf8(it).ok())
        {
            self.line(name, text.split_once(':').map_or(&text, |it| it.1));
        }
        self.parts(name, value);
    }

    /// Adds the credentials in URLs, connection strings and JSON.
    pub fn parts(&mut self, name: &str, text: &str) {
        if let Some(object) = json_object(text) {
            return self.json(name, false, &object);
        }
        self.urls(name, text);
        for pair in text.split([';', '&', '?', ',', ' ', '\n']) {
            if let Some((key, value)) = pair.split_once('=')
                && key.chars().all(is_name_char)
                && is_secret_name(key)
            {
                self.line(name, value.trim_matches(['"', '\'']));
            }
        }
    }

    pub fn urls(&mut self, name: &str, text: &str) {
        for (at, _) in text.match_indices("://") {
            self.url_credentials(name, text[..at].ends_with("ssh"), &text[at + 3..]);
        }
    }

    fn json(&mut self, name: &str, is_secret: bool, value: &Value) {
        match value {
            Value::String(text) if is_secret => self.secret(name, text),
            Value::String(text) => self.parts(name, text),
            Value::Array(items) => items.iter().for_each(|it| self.json(name, is_secret, it)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    // Composer lists tokens by host, under keys such as `github-oauth`.
                    let is_secret = is_secret_name(key) || (is_secret && key.contains('.'));
                    self.json(name, is_secret, value);
                }
            }
            _ => {}
        }
    }

    /// `rest` is the text after a URL's `://`.
    fn url_credentials(&mut self, name: &str, is_ssh: bool, rest: &str) {
        let rest = &rest[..rest.floor_char_boundary(MAX_VALUE_BYTES)];
        let url = rest
            .split(|c: char| c.is_whitespace() || c == '"')
            .next()
            .unwrap_or(rest);
        let authority = url.split('/').next().unwrap_or(url);
        // People leave a `/` in a password unescaped. Digits before it are a port.
        let with_slash = || {
            let (_, after_colon) = authority.rsplit_once(':')?;
            let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
            url.split_once('@')
                .filter(|_| !is_port && !authority.ends_with(']'))
        };
        let Some((credentials, _)) = authority.rsplit_once('@').or_else(with_slash) else {
            return;
        };
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let user_is_token = !is_ssh && user.len() >= MIN_TOKEN_BYTES && is_ordinary(password);
        let secret = if user_is_token { user } else { password };
        self.line(name, secret);
        self.line(name, &percent_decode_str(secret).decode_utf8_lossy());
    }

    /// Adds one line, as it is and as JSON and URLs write it.
    fn line(&mut self, name: &str, line: &str) {
        let mut rest = line.trim();
        while !rest.is_empty() && !rest.contains(['\n', '\r']) && !rest.contains(MARKER_START) {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(MAX_VALUE_BYTES));
            if is_ordinary(piece) || piece == name {
                continue;
            }
            let json = Value::from(piece).to_string();
            let in_url = utf8_percent_encode(piece, URL_ESCAPED).to_string();
            // Only a password or a token is put into a URL.
            let in_url = (piece.len() < 60).then_some(&*in_url);
            for value in [piece, &json[1..json.len() - 1]].into_iter().chain(in_url) {
                let (name, value) = (name.to_owned(), value.to_owned());
                let secret = Secret { name, value };
                if self.0.last() != Some(&secret) {
                    self.0.push(secret);
                }
            }
        }
    }
}

fn json_object(text: &str) -> Option<Value> {
    let is_object = text.trim_start().starts_with('{');
    is_object.then(|| serde_json::from_str(text).ok())?
}
