//! PHP. A class is resolved to the file that declares it, which is what an autoloader arranges.

mod testing;

use tree_sitter::Node;
use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::declarations::DeclarationRules;
use crate::grammar::tree::{line_of, text_of};
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Heredoc, Lexer, Quoted};
use crate::namespaces::{dotted, named_after, names_after, qualify, split_last};
use crate::prefilter::{Occurrence, is_whole_word};
use crate::resolve::{Files, Resolved, folders_above};

pub static PHP: Language = Language {
    name: "PHP",
    file_types: &[FileType::new(Some("php"), &["php", "phtml"], &GRAMMAR).run_by(&["php"])],
    definition_keywords: &[
        "function",
        "class",
        "interface",
        "trait",
        "enum",
        "case",
        "const",
    ],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_php::LANGUAGE_PHP.into(),
    symbols: query!("php/symbols"),
    imports: query!("php/imports"),
    usages: query!("php/usages"),
    read_import,
    wrappers: &[
        "const_declaration",
        "property_declaration",
        "expression_statement",
    ],
    attributes: &[],
    non_code: &["comment", "string_content", "nowdoc_string", "text"],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
        opening: "<?php ",
        ..Quirks::NONE
    },
};

static RULES: CodeRules = CodeRules {
    tests: Some(testing::TESTS),
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name,
    calls: CallSyntax {
        member_operators: &["->", "::"],
        ..CallSyntax::USUAL
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: is_template,
        declarations: Some(&DECLARED),
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| Some("PHP loads classes by name, so links follow the names in code"),
    }),
    foreign_users: ForeignUsers {
        extensions: &["twig", "tpl", "latte", "inc"],
        interpreters: &[],
        need_no_import: false,
    },
};

static DECLARED: DeclarationRules = DeclarationRules {
    endings: &[".php"],
    namespaces: |_, text| match named_after(text, "namespace") {
        named if named.is_empty() => vec![String::new()],
        named => named,
    },
    names: |_, text| {
        names_after(
            text,
            "class interface trait enum",
            "function const",
            |before| {
                !["public", "protected", "private"]
                    .iter()
                    .any(|it| before.contains(it))
            },
        )
    },
};

/// A page may include any text, but seldom the code of another language.
fn is_template(file: &RelPath) -> bool {
    Language::of(file.as_path()).is_none() || file.as_bytes().ends_with(b".html")
}

fn may_define(it: &Occurrence) -> bool {
    it.is_assigned() && !it.before.ends_with("->")
        || it.comes_after("function namespace define var public protected private readonly static")
}

/// `$name` is some local variable, unless it is a static property.
fn is_whole_name(path: &RelPath, before: &str, after: &str) -> bool {
    is_whole_word(
        path,
        before.strip_suffix("::$").map_or(before, |_| ""),
        after,
    )
}

fn read_literal(lexer: &mut Lexer) -> bool {
    const INTERPOLATION: &[&[u8]] = &[b"{$"];
    match lexer.rest() {
        _ if lexer.at == 0 => outside_tags(lexer),
        [b'?', b'>', ..] => lexer.keep(2) && outside_tags(lexer),
        [b'#', b'[', ..] => false,
        [b'#', ..] | [b'/', b'/', ..] => {
            let end = lexer.line_end();
            let tag = memchr::memmem::find(&lexer.text[lexer.at..end], b"?>");
            lexer.blank_to(tag.map_or(end, |it| lexer.at + it))
        }
        [b'\'', ..] => lexer.string(1, Quoted::block(b"'")),
        [mark @ (b'"' | b'`'), ..] => lexer.string(1, Quoted::block(&[*mark]).with(INTERPOLATION)),
        [b'<', b'<', b'<', ..] => {
            let start = 3 + lexer.count(3, |it| b" \"'".contains(&it));
            let terminator = lexer.word(start);
            let heredoc = Heredoc {
                terminator,
                may_be_indented: true,
                code_follows: true,
            };
            let quote = lexer.count(start + terminator.len(), |it| b"\"'".contains(&it));
            !terminator.is_empty() && lexer.heredoc(start + terminator.len() + quote, heredoc)
        }
        [b'_', ..] if lexer.word(0).eq_ignore_ascii_case(b"__halt_compiler") => {
            lexer.blank_to(usize::MAX)
        }
        _ => lexer.c_comment(false),
    }
}

/// Blanks the page up to the next opening tag.
fn outside_tags(lexer: &mut Lexer) -> bool {
    let rest = lexer.rest();
    let mut tags = memchr::memmem::find_iter(rest, b"<?");
    let next = tags.find(|&at| !rest[at + 2..].starts_with(b"xml"));
    lexer.blank_to(next.map_or(usize::MAX, |it| lexer.at + it)) && lexer.keep(2)
}

fn read_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    match capture {
        "use" => imports.extend(used(node, text)),
        "file" => imports.push(match evaluate(node, text) {
            Some(path) => Import::quoted(Role::Link, &path, line_of(node)),
            None => Import::new(Role::Link, text_of(node, text), line_of(node)),
        }),
        _ => plain_import(capture, node, text, imports),
    }
}

/// Reads one clause of a `use`. Its member is the name that it binds.
fn used(clause: Node, text: &str) -> Option<Import> {
    let name = text_of(clause.named_child(0)?, text);
    let group = clause
        .parent()
        .filter(|it| it.kind() == "namespace_use_group");
    let prefix = group.and_then(|it| it.prev_named_sibling());
    let path = match prefix {
        Some(prefix) => format!("{}\\{name}", text_of(prefix, text)),
        None => name.to_owned(),
    };
    let alias = clause
        .child_by_field_name("alias")
        .map(|it| text_of(it, text));
    Some(Import {
        member: alias.or(name.rsplit('\\').next()).map(str::to_owned),
        ..Import::new(Role::Import, &path, line_of(clause))
    })
}

/// Returns the path that an expression such as `dirname(__DIR__) . '/a.php'` gives, from the file's folder.
fn evaluate(node: Node, text: &str) -> Option<String> {
    const MAX_NODES: usize = 64;
    let field = |name| evaluate(node.child_by_field_name(name)?, text);
    match (node.kind(), text_of(node, text)) {
        _ if node.descendant_count() > MAX_NODES => None,
        (_, "__DIR__") => Some(".".to_owned()),
        (_, "__FILE__") => Some("./_".to_owned()),
        (_, "DIRECTORY_SEPARATOR") => Some("/".to_owned()),
        ("string" | "encapsed_string", quoted) if !quoted.contains('$') => {
            Some(quoted.trim_matches(['"', '\'']).to_owned())
        }
        ("binary_expression", _) => Some(field("left")? + &field("right")?),
        ("parenthesized_expression" | "argument", _) => evaluate(node.named_child(0)?, text),
        ("function_call_expression", call)
            if call.trim_start_matches('\\').starts_with("dirname") =>
        {
            let arguments = node.child_by_field_name("arguments")?;
            let levels = arguments.named_child(1).map(|it| text_of(it, text));
            let levels: u8 = levels.unwrap_or("1").parse().ok()?;
            Some(evaluate(arguments.named_child(0)?, text)? + &"/..".repeat(levels.into()))
        }
        _ => None,
    }
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let name = dotted(&import.path);
    match import.role {
        Role::Link => match import.literal() {
            Some(path) if path.split('/').any(|it| it == "vendor") => {
                Resolved::External("vendor".into())
            }
            Some(path) if path.starts_with("./") => {
                Resolved::file(files.find(&from.parent(), path))
            }
            Some(path) => Resolved::file(folders_above(from).find_map(|it| files.find(&it, path))),
            None => Resolved::Unresolved,
        },
        Role::Import => match declared(files, &name) {
            found if !found.is_empty() => Resolved::Files(found),
            _ if files.has_namespace(&DECLARED, name.trim_start_matches('.')) => Resolved::NOTHING,
            _ => match split_last(name.trim_start_matches('.')) {
                ("", global) => Resolved::External(global.to_owned()),
                (namespace, _) if files.has_namespace(&DECLARED, namespace) => Resolved::Unresolved,
                (namespace, _) => Resolved::External(namespace.replace('.', "\\")),
            },
        },
        Role::Mention if name.starts_with('.') => Resolved::Files(declared(files, &name)),
        Role::Mention => Resolved::Files(mentioned(files, from, import, &name)),
        _ => Resolved::NOTHING,
    }
}

fn declared(files: &Files, qualified: &str) -> Vec<RelPath> {
    let (namespace, name) = split_last(qualified.trim_start_matches('.'));
    DECLARED.find(files, namespace, name)
}

/// Looks a name up under the file's aliases, then in its namespace, and then globally.
fn mentioned(files: &Files, from: &RelPath, mention: &Import, name: &str) -> Vec<RelPath> {
    let imports = files.imports(from);
    let (first, rest) = name.split_once('.').unwrap_or((name, ""));
    if let Some(alias) = imports
        .iter()
        .find(|it| it.member.as_deref() == Some(first))
    {
        return declared(files, &qualify(&dotted(&alias.path), rest));
    }
    let governs = |it: &&Import| it.role == Role::Package && it.line <= mention.line;
    let namespace = imports.iter().rfind(governs).map(|it| dotted(&it.path));
    match declared(files, &qualify(&namespace.unwrap_or_default(), name)) {
        found if found.is_empty() => declared(files, name),
        found => found,
    }
}
