//! Gives each tool definition a name that every client accepts, and no two the same.
//!
//! A name depends only on what it names, so installing one tool renames no other.

use std::collections::HashSet;

use crate::disk::digest;

/// Clients allow 64 characters, after a prefix of their own: `mcp__mcp-cli__`.
const MAX_NAME_LENGTH: usize = 50;
const SUFFIX_LENGTH: usize = 6;

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// Names each `(tool, endpoint)` pair, in order, and avoids the names in `reserved`.
pub(super) fn assign(wanted: &[(&str, Option<&str>)], reserved: &[String]) -> Vec<String> {
    let joined = |&(tool, endpoint): &(&str, Option<&str>)| match endpoint {
        Some(endpoint) => format!("{tool}__{endpoint}"),
        None => tool.to_owned(),
    };
    let plain = |pair: &(&str, Option<&str>)| {
        let name = joined(pair);
        // `a__b` + `c` and `a` + `b__c` read alike; the name goes to the split at the first `__`.
        let splits_back = pair.1.is_none() || name.find("__") == Some(pair.0.len());
        let fits = name.len() <= MAX_NAME_LENGTH && name.chars().all(is_allowed);
        (splits_back && fits && !reserved.contains(&name)).then_some(name)
    };
    let mut taken: HashSet<String> = wanted.iter().filter_map(plain).collect();
    let mut mapped = |pair: &(&str, Option<&str>)| {
        let stem = shorten(pair.0, pair.1);
        let mut key = format!("{}\0{}", pair.0, pair.1.unwrap_or_default());
        loop {
            key = digest(key.as_bytes());
            let name = format!("{stem}_{}", &key[..SUFFIX_LENGTH]);
            if taken.insert(name.clone()) {
                return name;
            }
        }
    };
    wanted
        .iter()
        .map(|pair| plain(pair).unwrap_or_else(|| mapped(pair)))
        .collect()
}

/// Keeps some of both parts, and more of the endpoint, which tells siblings apart.
fn shorten(tool: &str, endpoint: Option<&str>) -> String {
    const STEM_LENGTH: usize = MAX_NAME_LENGTH - SUFFIX_LENGTH - 1;
    let clean = |text: &str, length: usize| -> String {
        let safe = |c| if is_allowed(c) { c } else { '_' };
        text.chars().map(safe).take(length).collect()
    };
    let Some(endpoint) = endpoint else {
        return clean(tool, STEM_LENGTH);
    };
    let beside_endpoint = (STEM_LENGTH - 2).saturating_sub(endpoint.chars().count());
    let tool = clean(tool, beside_endpoint.max(STEM_LENGTH / 3));
    format!("{tool}__{}", clean(endpoint, STEM_LENGTH - 2 - tool.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_names_are_kept_and_reserved_ones_are_not() {
        assert_eq!(
            assign(&[("users", Some("get")), ("users", None)], &["git".into()]),
            ["users__get", "users"]
        );
        assert!(assign(&[("git", None)], &["git".into()])[0].starts_with("git_"));
    }

    #[test]
    fn a_name_that_copies_a_mapped_one_does_not_clash() {
        let mapped = assign(&[("a", Some("b c"))], &[]).remove(0);
        let names = assign(&[("a", Some("b c")), ("a", Some(&mapped[3..]))], &[]);
        assert_eq!(names[1], mapped);
        assert_ne!(names[0], mapped);
    }

    #[test]
    fn any_names_become_valid_distinct_and_independent_of_the_others() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces = [
            "a",
            "b",
            "_",
            "__",
            ".",
            " ",
            "é",
            "/",
            "a-very-long-piece-of-a-name",
        ];
        let mut word = || {
            (0..random.usize(1..4))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect::<String>()
        };
        let pairs: std::collections::BTreeSet<_> = (0..2000).map(|_| (word(), word())).collect();
        let wanted: Vec<_> = pairs
            .iter()
            .map(|(tool, endpoint)| (&**tool, Some(&**endpoint)))
            .collect();
        let names = assign(&wanted, &[]);
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), wanted.len());
        for (pair, name) in wanted.iter().zip(&names) {
            assert!(
                name.len() <= MAX_NAME_LENGTH && name.chars().all(is_allowed),
                "{name}"
            );
            assert_eq!(assign(&[*pair], &[])[0], *name);
        }
    }
}
