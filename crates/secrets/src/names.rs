//! Judges which names suggest a secret, and which values are too ordinary to be one.

/// A shorter value would match too much ordinary text.
pub(crate) const MIN_VALUE_BYTES: usize = 8;
/// Shorter numbers are sizes and durations.
const MIN_DIGITS: usize = 11;

/// These count wherever they occur in a word, as in `PGPASSWORD`.
const SECRET_PARTS: &str = "secret passw passphrase passcode credential webhook";
/// These count at the end of a word, as in `authtoken` but not `tokenizer`.
const SECRET_ENDINGS: &str = "token key keys pass pwd auth";
const SECRET_WORDS: &str = "authorization bearer cookie creds dsn hmac jwt mnemonic pat pepper private psk pw salt sas sk tokens";
/// A name that ends with one of these describes a secret, and holds none.
const DESCRIPTIONS: &str = "addr address alg algorithm audience backend bucket command cmd dir domain driver email enabled \
    endpoint expiration expires expiry file folder format helper host ip issuer length method mode model \
    name path port prefix provider region scope scopes sock socket store strategy timeout ttl type user username version";
const ORDINARY_VALUES: &str = "administrator anonymous application changeit changeme changethis database \
    development disabled document education environment example.com external internal localhost \
    mypassword notneeded optional password placeholder postgres postgresql production rabbitmq \
    redacted replaceme required security standard undefined username x-access-token x-oauth-basic";
const FILE_ENDINGS: &str =
    ".crt .der .jks .json .key .keystore .p12 .p8 .pem .pfx .pub .txt .yaml .yml";

pub(crate) fn is_secret_name(name: &str) -> bool {
    // The shell and git set these.
    if matches!(name, "PWD" | "OLDPWD") || name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    let words = words(name);
    let is_secret = |word: &String| {
        list(SECRET_PARTS).any(|it| word.contains(it))
            || list(SECRET_ENDINGS).any(|it| word.ends_with(it))
            || list(SECRET_WORDS).any(|it| word == it)
    };
    let describes = |word: &String| list(DESCRIPTIONS).any(|it| word == it);
    words.iter().any(is_secret) && !words.last().is_some_and(describes)
}

/// Whether a URL of this name is secret as a whole, and not only in its credentials.
pub(crate) fn names_secret_url(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    list("webhook secret private dsn").any(|it| name.contains(it))
}

pub(crate) fn is_ordinary(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let joined = lower.replace(['-', '_', ' '], "");
    let is_enclosed = |open: &str, close: &str| value.starts_with(open) && value.ends_with(close);
    let is_capital = |c: char| c.is_ascii_uppercase() || c == '_';
    let is_reference = is_enclosed("${", "}")
        || is_enclosed("{{", "}}")
        || value.starts_with("$(")
        || (value.strip_prefix('$')).is_some_and(|name| name.chars().all(is_capital));
    let is_placeholder = is_enclosed("<", ">")
        || is_enclosed("-----", "-----")
        || (lower.starts_with("your") && !lower.contains(|c: char| c.is_ascii_digit()))
        || lower.bytes().all(|byte| b"x0*.-_ ".contains(&byte));
    let is_path = list("./ ../ ~/").any(|it| value.starts_with(it))
        || (value.starts_with('/') && std::path::Path::new(value).exists())
        || (!value.contains("://") && list(FILE_ENDINGS).any(|it| lower.ends_with(it)));
    value.len() < MIN_VALUE_BYTES
        || (value.len() < MIN_DIGITS && value.bytes().all(|byte| byte.is_ascii_digit()))
        || list(ORDINARY_VALUES).any(|it| it == lower || it == joined)
        || is_reference
        || is_placeholder
        || is_path
}

fn list(words: &str) -> impl Iterator<Item = &str> {
    words.split_ascii_whitespace()
}

/// Splits `npmAuthToken` or `API_KEY_2` into words of lower-case letters.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for c in name.chars() {
        if !c.is_ascii_alphabetic() || (was_lower && c.is_ascii_uppercase()) {
            spaced.push(' ');
        }
        spaced.extend(c.is_ascii_alphabetic().then(|| c.to_ascii_lowercase()));
        was_lower = c.is_ascii_lowercase();
    }
    list(&spaced).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        let secret = "API_KEY PGPASSWORD _authToken npmAuthToken DB_PASS SENTRY_DSN GH_PAT KEY_2 \
                      SECRET_KEY_BASE MYSQL_PWD signing.password apikey";
        let plain = "PATH PWD SSH_AUTH_SOCK GIT_AUTHOR_EMAIL TOKENIZERS_PARALLELISM KEYBOARD \
                     PASSWORD_FILE AUTH_PROVIDER NODE_ENV GIT_CONFIG_KEY_0 XAUTHORITY";
        list(secret).for_each(|name| assert!(is_secret_name(name), "{name}"));
        list(plain).for_each(|name| assert!(!is_secret_name(name), "{name}"));
    }

    #[test]
    fn ordinary_values_are_told_from_secrets() {
        let ordinary = "short development Change_Me 86400000 ${OTHER_TOKEN} $OTHER_TOKEN <paste-it> \
                        your-api-key-here xxxxxxxx ./keys/private keys/service.json";
        let secret =
            "swordfish super-secret-value /Kq8+madeUp/0xZ pa$$word$1 $2b$10$madeup 918273645501";
        list(ordinary).for_each(|value| assert!(is_ordinary(value), "{value}"));
        list(secret).for_each(|value| assert!(!is_ordinary(value), "{value}"));
    }
}
