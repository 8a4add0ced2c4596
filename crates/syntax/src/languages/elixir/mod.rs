//! Elixir.

mod lexer;
mod resolve;
mod testing;

use self::lexer::{mark_blocks, read_literal};
use self::resolve::{read_import, resolve};
use crate::call_syntax::{CallSite, CallSyntax};
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Lexer};
use crate::prefilter::{identifiers, is_whole_with_suffix};
use crate::symbol::{Kind, RawSymbol};

pub static ELIXIR: Language = Language {
    name: "Elixir",
    file_types: &[FileType::new(Some("elixir"), &["ex", "exs"], &GRAMMAR).run_by(&["elixir"])],
    definition_keywords: &[],
    may_define: |it| {
        it.before.starts_with('@') || identifiers(it.line).any(|word| word.starts_with("def"))
    },
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_elixir::LANGUAGE.into(),
    symbols: query!("elixir/symbols"),
    imports: query!("elixir/imports"),
    usages: query!("elixir/usages"),
    read_import,
    wrappers: &[],
    attributes: &[],
    non_code: &["comment", "quoted_content"],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: Some(mark_blocks),
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
        refine: join_clauses,
        ..Quirks::NONE
    },
};

static RULES: CodeRules = CodeRules {
    tests: Some(testing::TESTS),
    implicit_self: true,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: is_in_template,
    is_whole_name: is_whole_with_suffix,
    calls: CallSyntax {
        is_bare_call,
        ..CallSyntax::USUAL
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: Some(&resolve::DECLARED),
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| {
            Some("Elixir ties no import to a file, so links follow the names of modules")
        },
    }),
    foreign_users: ForeignUsers {
        extensions: &["heex", "eex", "leex", "livemd", "erl"],
        interpreters: &[],
        need_no_import: true,
    },
};

/// These attributes belong to the function below them. Its `@doc` does not, being its comment.
const ATTRIBUTES: [&str; 5] = ["@spec ", "@impl ", "@deprecated ", "@tag ", "@dialyzer "];

/// Makes one symbol of a function's attributes and clauses, with the clauses as declarations in it.
fn join_clauses(symbols: &mut Vec<RawSymbol>, text: &str) {
    let code = Lexer::run(text, read_literal).code;
    let (mut joined, mut function) = (Vec::<RawSymbol>::new(), None::<usize>);
    for mut symbol in std::mem::take(symbols) {
        if matches!(symbol.kind, Kind::Function | Kind::Test) {
            symbol.bytes.start = start_of_attributes(&code, symbol.bytes.start);
        }
        if symbol.kind == Kind::Function {
            symbol.arity = code
                .get(symbol.name_offset + symbol.name.len()..)
                .and_then(arity);
            let most = |it: &RawSymbol| it.arity.map(|it| it.1);
            let continues = |first: &&mut RawSymbol| {
                let between = code.get(first.bytes.end..symbol.bytes.start);
                first.name == symbol.name
                    && most(first) == most(&symbol)
                    && between.is_some_and(|it| it.trim_ascii().is_empty())
            };
            match function.map(|it| &mut joined[it]).filter(continues) {
                Some(first) => {
                    (first.bytes.end, symbol.kind) = (symbol.bytes.end, Kind::Declaration)
                }
                None => function = Some(joined.len()),
            }
        }
        joined.push(symbol);
    }
    *symbols = joined;
}

/// Counts the parameters that follow a function's name: without those that have defaults, and with.
fn arity(code: &[u8]) -> Option<(u8, u8)> {
    let rest = code.trim_ascii_start();
    let Some(list) = rest.strip_prefix(b"(") else {
        let is_empty = [&b","[..], b"do", b"when"]
            .iter()
            .any(|it| rest.starts_with(it));
        return is_empty.then_some((0, 0));
    };
    let (mut depth, mut defaults) = (0, 0u8);
    let mut count = u8::from(!list.trim_ascii_start().starts_with(b")"));
    for at in 0..list.len() {
        match list[at..] {
            [b')', ..] if depth == 0 => return Some((count.saturating_sub(defaults), count)),
            [b'(' | b'[' | b'{', ..] | [b'<', b'<', ..] => depth += 1,
            [b')' | b']' | b'}', ..] | [b'>', b'>', ..] => depth -= 1,
            [b',', ..] if depth == 0 => count = count.saturating_add(1),
            [b'\\', b'\\', ..] if depth == 0 => defaults = defaults.saturating_add(1),
            _ => {}
        }
    }
    None
}

/// `<.badge>` and `{total(a)}` are code in a `~H` template.
fn is_in_template(before: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let opening = line.trim_end_matches(|it: char| it.is_alphanumeric() || it == '.');
    let is_tag = line.ends_with('.') && (opening.ends_with('<') || opening.ends_with("</"));
    let is_open = |open: &str, close: &str| line.rfind(open) > line.rfind(close);
    let is_call = after.starts_with('(') && (is_open("{", "}") || is_open("<%", "%>"));
    (is_tag || is_call) && before.contains("~H")
}

/// Returns where the attributes above the definition at `start` begin. An attribute's later lines
/// are indented further than the definition, or close a bracket.
fn start_of_attributes(code: &[u8], mut start: usize) -> usize {
    let mut lines = code[..start].rsplit(|&byte| byte == b'\n');
    let Some(margin) = lines
        .next()
        .filter(|it| it.trim_ascii().is_empty())
        .map(<[u8]>::len)
    else {
        return start;
    };
    let mut line_start = start - margin;
    for line in lines {
        line_start -= line.len() + 1;
        let statement = line.trim_ascii_start();
        if ATTRIBUTES
            .iter()
            .any(|it| statement.starts_with(it.as_bytes()))
            && line.len() - statement.len() == margin
        {
            start = line_start + margin;
        } else if line.len() - statement.len() <= margin
            && !matches!(statement.first(), None | Some(b')' | b']' | b'}'))
        {
            break;
        }
    }
    start
}

/// A function needs no brackets in a pipeline, nor in a capture such as `&total/1`.
fn is_bare_call(it: &CallSite) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '.';
    let before = it.before.trim_end_matches(is_in_path).trim_end_matches(' ');
    !it.name.starts_with(char::is_uppercase) && before.ends_with("|>")
        || before.ends_with('&') && it.after.starts_with('/')
}
