//! Removes from a report what says nothing of the problem.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

const PATTERNS: [&str; 5] = [
    // An issue template leaves comments, checklists and headings.
    r"(?s:<!--.*?-->)",
    r"^\s*(?:[-*] \[[ xX]\]|#{2,}) .*",
    // A list of versions has a line for each package.
    r"^[-*\s]*[\w.-]+(?: [\w.-]+)?[\s:=@]+v?\d+\.\d+\S*\s*$",
    // Only the end of a link, or of an absolute path, is about this project.
    r"https?://\S*/",
    r"(?:[\w.~:-]*[/\\]){3,}",
];

static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!("(?mR){}", PATTERNS.join("|"));
    // Unicode's class of letters would take far longer to compile.
    let ascii = pattern.replace(r"\w", "0-9A-Za-z_");
    Regex::new(&ascii).expect("the pattern is valid")
});

pub(super) fn without_boilerplate(body: &str) -> Cow<'_, str> {
    BOILERPLATE.replace_all(body, "\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn templates_versions_and_the_starts_of_paths_go() {
        let body = "\n<!-- Thank\nyou -->\n### Steps\n- [x] I searched\nIt hangs in\r\n\
            /home/me/app/pool.py\nnumpy 1.2.3\r\nSee https://example.org/docs/Pool";
        let left = super::without_boilerplate(body);
        let words = Vec::from_iter(left.split_whitespace());
        assert_eq!(words, ["It", "hangs", "in", "pool.py", "See", "Pool"]);
    }
}
