//! Lua. A module is looked for under the folders above the file, and their usual source folders.

mod testing;

use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{BLOCK_END, BLOCK_START, Dialect, Lexer, Quoted, words};
use crate::prefilter::is_whole_word;
use crate::resolve::{Files, Resolved, folders_above, join};

pub static LUA: Language = Language {
    name: "Lua",
    file_types: &[FileType::new(Some("lua"), &["lua", "rockspec"], &GRAMMAR)
        .named(&[".luacheckrc", ".busted"])
        .run_by(&["lua", "luajit", "resty"])],
    definition_keywords: &[],
    may_define: |it| {
        it.comes_after("function local")
            || it
                .after
                .trim_start_matches(['"', '\'', ']', ' '])
                .starts_with('=')
    },
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_lua::LANGUAGE.into(),
    symbols: query!("lua/symbols"),
    imports: query!("lua/imports"),
    usages: query!("lua/usages"),
    read_import: plain_import,
    wrappers: &["variable_declaration"],
    attributes: &[],
    non_code: &["comment", "string"],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: Some(mark_blocks),
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks::NONE,
};

static RULES: CodeRules = CodeRules {
    tests: Some(testing::TESTS),
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax {
        member_operators: &[".", ":"],
        is_bare_call: |it| {
            it.after
                .trim_start_matches(' ')
                .starts_with(['"', '\'', '{'])
        },
        ..CallSyntax::USUAL
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, file| file.as_path().file_stem().filter(|it| *it != "init"),
        bound_names: Import::assigned_names,
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: Some("init"),
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &["vim", "fnl", "moon", "tl", "luau"],
        interpreters: &[],
        need_no_import: false,
    },
};

const SOURCE_FOLDERS: [&str; 4] = [".", "lua", "src", "lib"];

fn read_literal(lexer: &mut Lexer) -> bool {
    let dashes = if lexer.sees(b"--") { 2 } else { 0 };
    let level = lexer.count(dashes + 1, |it| it == b'=');
    if lexer.peek(dashes) == b'[' && lexer.peek(dashes + 1 + level) == b'[' {
        let close = format!("]{}]", "=".repeat(level));
        return match dashes {
            0 => lexer.string(close.len(), Quoted::block(close.as_bytes()).raw()),
            _ => lexer.comment_until(dashes + close.len(), close.as_bytes()),
        };
    }
    match lexer.peek(0) {
        b'-' if dashes > 0 => lexer.line_comment(),
        b'#' if lexer.at == 0 => lexer.line_comment(),
        mark @ (b'"' | b'\'') => lexer.string(1, Quoted::line(&[mark])),
        _ => false,
    }
}

fn mark_blocks(code: &[u8], marked: &mut [u8]) {
    for (at, word) in words(code) {
        match word {
            b"function" | b"if" | b"do" | b"repeat" => marked[at] = BLOCK_START,
            b"end" | b"until" => marked[at] = BLOCK_END,
            _ => {}
        }
    }
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(module) = import.literal() else {
        return Resolved::Unresolved;
    };
    if module.ends_with(".lua") {
        return Resolved::file(folders_above(from).find_map(|it| files.find(&it, module)));
    }
    let path = module.replace('.', "/");
    let endings = [format!("{path}.lua"), format!("{path}/init.lua")];
    // The outermost folder is the likeliest to be on `package.path`.
    let mut roots = Vec::from_iter(
        folders_above(from)
            .flat_map(|it| SOURCE_FOLDERS.map(|name| join(&it, name)))
            .flatten(),
    );
    roots.reverse();
    let find = |root: &RelPath| files.find_first(root, &endings).filter(|it| it != from);
    roots.iter().find_map(find).map_or_else(
        || {
            let mut candidates = endings.clone().map(|it| files.ending_with(&it)).concat();
            candidates.retain(|it| *it != from);
            match Resolved::by_ending(&candidates, path.split('/').next().unwrap_or(&path)) {
                Resolved::Files(_) if !path.contains('/') => Resolved::Unresolved,
                resolved => resolved,
            }
        },
        |found| Resolved::Files(vec![found]),
    )
}
