//! Finds what a handler's script needs, without running it.
//!
//! Invariant: what cannot be told from the text alone is left out, so nothing is reported in error.

use std::collections::BTreeSet;

use tree_sitter::{Node, Parser};

const BUILTINS: &str = ". : [ alias bg break cd command continue echo eval exec exit export false \
    fg getopts hash jobs kill local printf pwd read readonly return set shift test times trap true \
    type ulimit umask unalias unset wait";
/// These run the first argument that is neither a setting nor a number.
const WRAPPERS: [&str; 6] = ["exec", "env", "nice", "nohup", "timeout", "xargs"];
pub(crate) const INTERPRETERS: [&str; 7] =
    ["sh", "bash", "python", "python3", "node", "ruby", "perl"];

#[derive(Debug, Default)]
pub(crate) struct Needs<'a> {
    /// Each is a name to look up on the PATH, or a path from the script's first folder.
    pub programs: BTreeSet<&'a str>,
    /// These files are given to an interpreter.
    pub scripts: BTreeSet<&'a str>,
    /// These variables are read as they are, and the script never sets them.
    pub variables: BTreeSet<&'a str>,
}

#[derive(Default)]
struct Scan<'a> {
    needs: Needs<'a>,
    /// The script defines these names, or tests whether they exist.
    handled: BTreeSet<&'a str>,
    changes_folder: bool,
    /// The script runs text from elsewhere, which may define anything.
    includes_code: bool,
}

pub(crate) fn needs(script: &str) -> Needs<'_> {
    let mut parser = Parser::new();
    let language = parser.set_language(&tree_sitter_bash::LANGUAGE.into());
    let tree = language.ok().and_then(|()| parser.parse(script, None));
    let Some(tree) = tree.filter(|it| !it.root_node().has_error()) else {
        return Needs::default();
    };
    let (mut scan, mut pending) = (Scan::default(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        scan.visit(node, script);
        pending.extend(node.named_children(&mut node.walk()));
    }
    let Scan {
        mut needs,
        handled,
        changes_folder,
        includes_code,
    } = scan;
    let is_certain = |path: &&str| path.starts_with('/') || !changes_folder;
    let keeps_path = !includes_code && !handled.contains("PATH");
    needs.scripts.retain(is_certain);
    needs.programs.retain(|name| match name.contains('/') {
        _ if handled.contains(name) => false,
        true => is_certain(name),
        false => keeps_path && !BUILTINS.split(' ').any(|it| it == *name),
    });
    needs
        .variables
        .retain(|name| !includes_code && !handled.contains(name));
    needs
}

impl<'a> Scan<'a> {
    fn visit(&mut self, node: Node, script: &'a str) {
        let text = |node: Node| &script[node.byte_range()];
        match node.kind() {
            "command" => {
                let mut cursor = node.walk();
                let arguments = node.children_by_field_name("argument", &mut cursor);
                let words = node
                    .child_by_field_name("name")
                    .into_iter()
                    .chain(arguments);
                self.command(&Vec::from_iter(words.map(text)));
            }
            "function_definition" => self
                .handled
                .extend(node.child_by_field_name("name").map(text)),
            "variable_name" => {
                let name = text(node);
                let use_ = node.parent().map_or("", text);
                let is_plain = use_
                    .strip_prefix('$')
                    .is_some_and(|it| it.trim_matches(['{', '}']) == name);
                match is_plain {
                    true => self.needs.variables.insert(name),
                    false => self.handled.insert(name),
                };
            }
            _ => {}
        }
    }

    fn command(&mut self, words: &[&'a str]) {
        let [name, arguments @ ..] = words else {
            return;
        };
        match *name {
            "cd" => self.changes_folder = true,
            "." | "source" | "eval" => self.includes_code = true,
            "command" | "which" | "type" | "hash" | "read" | "getopts" => {
                self.handled
                    .extend(arguments.iter().map(|it| it.trim_matches(['"', '\''])));
            }
            _ => {}
        }
        self.needs.programs.extend(literal(name));
        if INTERPRETERS.contains(name) {
            self.needs
                .scripts
                .extend(arguments.first().and_then(|it| literal(it)));
        } else if WRAPPERS.contains(name) {
            let is_setting = |word: &&&str| {
                word.contains('=') || word.starts_with(|it: char| it.is_ascii_digit())
            };
            let settings = arguments.iter().take_while(is_setting).count();
            if arguments
                .get(settings)
                .is_some_and(|it| !it.starts_with('-'))
            {
                self.command(&arguments[settings..]);
            }
        }
    }
}

/// Returns a word that is no option, and in which the shell expands nothing.
fn literal(word: &str) -> Option<&str> {
    let word = word.trim_matches(['"', '\'']);
    let is_plain = |it: char| it.is_alphanumeric() || "_-+./".contains(it);
    (!word.is_empty() && !word.starts_with('-') && word.chars().all(is_plain)).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_certain_is_needed() {
        for (script, expected) in [
            ("a | b -x && echo \"$(c)\" 'd'", "a b c"),
            (
                "X=1 timeout 5s env Y=$KEY a; exec ./b",
                "./b a env timeout $KEY",
            ),
            ("python3 x.py; python3 -c pass", "python3 x.py"),
            ("cd \"$DIR\" && ./a && node b.js && /c", "/c node $DIR"),
            ("f() { a; }; f; if command -v b; then b; fi", "a"),
            ("PATH=/x:$PATH a", ""),
            (". ./lib.sh; a $B", ""),
            (
                "read -r A; for B in 1; do C=1; echo $A $B $C ${D:-d} ${E}; done",
                "$E",
            ),
            ("cat <<'END'\nnot a command $A\nEND\n", "cat"),
        ] {
            let Needs {
                programs,
                scripts,
                variables,
            } = needs(script);
            let names = programs.into_iter().chain(scripts).map(str::to_owned);
            let found = Vec::from_iter(names.chain(variables.iter().map(|it| format!("${it}"))));
            assert_eq!(found.join(" "), expected, "{script}");
        }
    }
}
