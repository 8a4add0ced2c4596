//! Reduces the forms of an English word to one stem.
//!
//! Porter's stemmer keeps `parser` apart from `parse`, and `validator` from `valid`. In code these
//! name one thing, so this one also removes the endings of agent nouns. It is quick enough to run
//! on every word of a project without a cache.

/// Returns the stem of a word in lower case. It may overwrite the word's last letter.
pub(crate) fn stem(word: &mut [u8]) -> &[u8] {
    if word.len() <= 3 {
        return word;
    }
    let mut rest = &*word;
    if let [start @ .., before, b's'] = rest
        && !matches!(before, b's' | b'u' | b'i')
    {
        rest = &rest[..=start.len()];
    }
    rest = match rest.last() {
        Some(b'g') => without(rest, b"ing", 3),
        Some(b'd') if !rest.ends_with(b"eed") => without(rest, b"ed", 3),
        Some(b'y') => without(rest, b"ly", 5),
        _ => rest,
    };
    rest = match rest {
        [.., b't' | b's', b'i', b'o', b'n'] => without(rest, b"ion", 4),
        [.., b't' | b's', b'o', b'r'] => without(rest, b"or", 5),
        [.., b'e', b'r'] => without(without(rest, b"er", 4), b"er", 4),
        [.., b'n', b't'] => without(rest, b"ment", 5),
        [.., b'e'] => without(rest, b"e", 3),
        _ => rest,
    };
    rest = match rest {
        [.., b'a', b't'] => without(rest, b"at", 5),
        [_, _, .., a, b] if a == b => &rest[..rest.len() - 1],
        _ => rest,
    };
    let length = rest.len();
    match &mut word[..length] {
        [.., last @ b'y'] => *last = b'i',
        [_, _, _, .., b'i', last @ b's'] => *last = b'z',
        _ => {}
    }
    &word[..length]
}

/// Removes `ending` if that leaves `least` letters, with a vowel among them.
fn without<'a>(word: &'a [u8], ending: &[u8], least: usize) -> &'a [u8] {
    let is_word = |it: &&[u8]| it.len() >= least && it.iter().any(|it| b"aeiouy".contains(it));
    word.strip_suffix(ending).filter(is_word).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    fn stem(word: &str) -> Vec<u8> {
        super::stem(&mut word.as_bytes().to_vec()).to_vec()
    }

    #[test]
    fn the_forms_of_a_word_share_a_stem_that_no_other_word_has() {
        let families = [
            "parse parses parsed parser parsers parsing",
            "valid validate validated validator validation validating",
            "retry retries retried retrying",
            "render renders renderer rendering rendered",
            "map maps mapped mapping mapper",
            "serialize serialise serializer serialization",
            "class classes",
            "string strings",
            "str",
            "match matches matcher",
        ];
        let mut stems = std::collections::HashSet::new();
        for family in families {
            let first = stem(family.split(' ').next().unwrap());
            for word in family.split(' ') {
                assert_eq!(stem(word), first, "{word}");
            }
            assert!(stems.insert(first), "{family}");
        }
    }
}
