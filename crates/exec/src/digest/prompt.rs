//! Tells a question to the user from other output.

/// A longer line is not taken for a prompt.
const MAX_PROMPT_BYTES: usize = 300;

/// Returns whether a program that printed `line` last was asking for input.
///
/// A program that finds its input closed often ends the prompt's line, or adds its complaint to it.
pub(crate) fn is_prompt(line: &str, is_ended: bool) -> bool {
    if line.len() > MAX_PROMPT_BYTES {
        return false;
    }
    let ends_with = |ends: &[&str]| ends.iter().any(|end| line.ends_with(end));
    let is_debugger = || {
        let name = line.strip_prefix('(').and_then(|it| it.strip_suffix(") "));
        name.is_some_and(|name| !name.contains(' '))
    };
    let offers_choice = || {
        let line = line.to_ascii_lowercase();
        let mut choices = ["[y/n", "(y/n", "[yes/no", "(yes/no"].iter();
        choices.any(|choice| line.contains(choice))
    };
    // A lone `> ` that ends its line is more often a quotation.
    (ends_with(&["? ", "> ", ": Aborted!"]) && line != "> ")
        || (!is_ended && ends_with(&["?", ":", ": ", "> ", "] ", ") ", "$ ", "# "]))
        || line.starts_with("EOFError: EOF when reading a line")
        || is_debugger()
        || offers_choice()
}

#[cfg(test)]
mod tests {
    use super::is_prompt;

    #[test]
    fn a_question_is_told_from_a_last_line_that_lacks_its_newline() {
        for line in ["(Pdb) ", ">>> ", "Stage [y,n,?]? ", "Go on? [Y/n] Abort."] {
            assert!(is_prompt(line, true), "{line}");
        }
        assert!(is_prompt("Name: ", false) && !is_prompt("Name: ", true));
        for line in ["</html>", "[1, 2]", "done", "f(x)"] {
            assert!(!is_prompt(line, false), "{line}");
        }
        assert!(!is_prompt("Why not?", true));
    }
}
