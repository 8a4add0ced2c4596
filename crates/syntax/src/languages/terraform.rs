//! Terraform, and other files in HCL. A module is all the files of a folder.

use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Heredoc, Lexer, Quoted, is_word_byte};
use crate::prefilter::is_whole_with_hyphens;
use crate::resolve::{Files, Resolved, join};
use crate::symbol::{Kind, RawSymbol};

pub static TERRAFORM: Language = Language {
    name: "Terraform",
    file_types: &[
        FileType::new(Some("terraform"), &["tf", "tofu"], &GRAMMAR),
        FileType::new(Some("terraform-vars"), &["tfvars"], &GRAMMAR),
        FileType::new(None, &["hcl"], &GRAMMAR),
    ],
    definition_keywords: &[],
    may_define: |it| it.is_assigned() || it.after.contains('{'),
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_hcl::LANGUAGE.into(),
    symbols: query!("terraform/symbols"),
    imports: query!("terraform/imports"),
    usages: query!("terraform/usages"),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &["comment", "template_literal"],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
        refine: name_blocks,
        ..Quirks::NONE
    },
};

static RULES: CodeRules = CodeRules {
    tests: None,
    implicit_self: false,
    folder_scope: true,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_with_hyphens,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: |_, _| Vec::new(),
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| Some("the files of a Terraform folder need no imports"),
    }),
    foreign_users: ForeignUsers {
        extensions: &["tftpl", "tpl"],
        interpreters: &[],
        need_no_import: false,
    },
};

/// Names things as expressions do: `aws_vpc.main`, `data.aws_ami.base`, `var.region`, `local.name`.
fn name_blocks(symbols: &mut Vec<RawSymbol>, text: &str) {
    for symbol in symbols {
        // An element owns nothing, so its name is no part of `local.name`.
        if symbol.kind == Kind::Resource && symbol.name == "locals" {
            symbol.kind = Kind::Element;
        }
        let header = &text[symbol.bytes.start..symbol.name_offset];
        let owners = header.split([' ', '\t', '"']).filter(|it| !it.is_empty());
        let scope = match &Vec::from_iter(owners)[..] {
            _ if symbol.scope.is_some() => "local".to_owned(),
            ["variable"] => "var".to_owned(),
            ["resource", owners @ ..] | owners => owners.join("."),
        };
        symbol.scope = Some(scope).filter(|it| !it.is_empty());
    }
}

fn read_literal(lexer: &mut Lexer) -> bool {
    const TEMPLATE: Quoted = Quoted::line(b"\"")
        .with(&[b"${", b"%{"])
        .except(&[b"$${", b"%%{"]);
    match lexer.rest() {
        [b'#', ..] => lexer.line_comment(),
        [b'"', ..] => lexer.string(1, TEMPLATE),
        [b'<', b'<', ..] => {
            let start = 2 + usize::from(lexer.peek(2) == b'-');
            let length = lexer.count(start, |it| is_word_byte(it) || it == b'-');
            let terminator = &lexer.rest()[start..start + length];
            let heredoc = Heredoc {
                terminator,
                may_be_indented: true,
                code_follows: false,
            };
            length > 0 && lexer.heredoc(start + length, heredoc)
        }
        _ => lexer.c_comment(false),
    }
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    match import.literal() {
        Some(source) if source.starts_with('.') => {
            struct Module(Vec<RelPath>);
            let module = join(&from.parent(), source).map(|folder| {
                let list = || [".tf", ".tofu"].map(|it| files.inside(&folder, it));
                files.memo(&folder, || Module(list().concat())).0.clone()
            });
            module
                .filter(|it| !it.is_empty())
                .map_or(Resolved::Unresolved, Resolved::Files)
        }
        Some(source) => Resolved::External(source.to_owned()),
        None => Resolved::Unresolved,
    }
}
