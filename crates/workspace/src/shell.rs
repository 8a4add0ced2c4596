//! Lists the simple commands in a shell script, so that `Bash(…)` rules can be checked against each.

use tree_sitter::{Node, Parser, Tree};

/// These run the command that follows their own options.
const WRAPPERS: [&str; 13] = [
    "builtin", "command", "doas", "env", "exec", "ionice", "nice", "nohup", "stdbuf", "sudo",
    "time", "timeout", "xargs",
];
const SHELLS: [&str; 4] = ["bash", "dash", "sh", "zsh"];
/// A script is followed into `sh -c` and `eval` this many times.
const MAX_DEPTH: usize = 4;

/// Lists every command that `argv` names: itself, what it wraps, and those in a script that it is given.
/// Each is given as its words without quotes, and also with its program's bare name.
pub(crate) fn commands(argv: &[String]) -> Vec<Vec<String>> {
    let (mut found, mut pending) = (Vec::new(), vec![(argv.to_vec(), 0)]);
    while let Some((words, depth)) = pending.pop() {
        let is_wrapped = words
            .first()
            .is_some_and(|it| WRAPPERS.contains(&base_name(it)));
        // A wrapper's options cannot be told from its command, so that may start at any word.
        let starts = if is_wrapped {
            0..words.len()
        } else {
            0..words.len().min(1)
        };
        for command in starts.map(|start| &words[start..]) {
            let (program, arguments) = (base_name(&command[0]), &command[1..]);
            let takes_script =
                |it: &String| it.starts_with('-') && !it.starts_with("--") && it.contains('c');
            let script = match arguments.iter().position(takes_script) {
                _ if program == "eval" => Some(arguments.join(" ")),
                Some(at) if SHELLS.contains(&program) => {
                    arguments[at + 1..].iter().find(|it| *it != "--").cloned()
                }
                _ => None,
            };
            let inner = script
                .filter(|_| depth < MAX_DEPTH)
                .map(|it| simple_commands(&it));
            pending.extend(inner.into_iter().flatten().map(|words| (words, depth + 1)));
            found.extend([
                command.to_vec(),
                [&[program.to_owned()], arguments].concat(),
            ]);
        }
    }
    found
}

/// Lists the programs that `argv` starts, less a shell that only runs the script that it is given.
pub(crate) fn programs(argv: &[String]) -> Vec<String> {
    let commands = match argv {
        [shell, flag, end, script]
            if SHELLS.contains(&base_name(shell)) && flag == "-c" && end == "--" =>
        {
            simple_commands(script)
        }
        _ => vec![argv.to_vec()],
    };
    let programs = commands.iter().filter_map(|words| words.first());
    programs.map(|it| base_name(it).to_owned()).collect()
}

/// Returns whether a shell would run all of `script` without waiting for more.
pub(crate) fn is_complete(script: &str) -> bool {
    script.ends_with('\n')
        && !script.ends_with("\\\n")
        && parse(script).is_some_and(|tree| !tree.root_node().has_error())
}

fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    parser.parse(script, None)
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// The grammar ends a word at a line continuation, which a shell does only in a comment, so both
/// readings count.
fn simple_commands(script: &str) -> Vec<Vec<String>> {
    let mut found = parsed_commands(script);
    if script.contains("\\\n") {
        found.extend(parsed_commands(&script.replace("\\\n", "")));
    }
    found
}

fn parsed_commands(script: &str) -> Vec<Vec<String>> {
    let tree = parse(script);
    let (mut found, mut pending) = (
        Vec::new(),
        Vec::from_iter(tree.as_ref().map(|it| it.root_node())),
    );
    while let Some(node) = pending.pop() {
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        if matches!(
            node.kind(),
            "command" | "declaration_command" | "unset_command"
        ) {
            let is_word = |it: &Node| {
                !it.kind().ends_with("redirect")
                    && (node.kind() != "command" || it.kind() != "variable_assignment")
            };
            let unquoted = |it: Node| script[it.byte_range()].replace("\\\n", "");
            let words = node
                .children(&mut node.walk())
                .filter(is_word)
                .map(unquoted)
                .collect::<Vec<_>>();
            found.push(
                words
                    .into_iter()
                    .map(|word| shlex::split(&word).map_or(word, |it| it.join(" ")))
                    .collect(),
            );
        }
        pending.extend(children);
    }
    found
}
