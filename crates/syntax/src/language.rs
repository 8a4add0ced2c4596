//! The shape of a row in the table of languages. The rows are in [`crate::languages`].
//!
//! Other modules read a row's fields, and never ask which language it is. No field has a default,
//! so the compiler makes a new row state every rule.

use std::ffi::OsStr;

use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::declarations::DeclarationRules;
use crate::import::Import;
use crate::lines::Lines;
use crate::parser::Parser;
use crate::prefilter::Occurrence;
use crate::resolve::{Files, Resolved};
use crate::testing::TestRules;

/// A language that has an outline.
pub struct Language {
    /// The name used in messages and in the manual.
    pub name: &'static str,
    pub file_types: &'static [FileType],
    /// A name that follows one of these words always passes the prefilter.
    pub(crate) definition_keywords: &'static [&'static str],
    /// The prefilter for any other occurrence of a name. `|_| true` is correct, but slow.
    pub(crate) may_define: fn(&Occurrence) -> bool,
    pub(crate) content: Content,
}

/// Those files of a language that are recognised, parsed and announced to a server alike.
pub struct FileType {
    /// The LSP language id, or `None` if language servers cannot check such a file.
    pub lsp_id: Option<&'static str>,
    pub extensions: &'static [&'static str],
    /// The whole names of the files that no extension gives away, such as `Rakefile`.
    pub names: &'static [&'static str],
    /// The programs that a script's `#!` line may name, without their versions.
    pub interpreters: &'static [&'static str],
    pub(crate) parser: &'static dyn Parser,
}

pub(crate) enum Content {
    Code(&'static CodeRules),
    /// The files are prose. They have an outline, but no definitions, references or imports.
    Document,
}

/// How names are scoped and imported. Languages that can import each other share one `static`.
pub(crate) struct CodeRules {
    /// A method can name the other members of its type without `self` or `this`.
    pub implicit_self: bool,
    /// The files of a folder see each other's names without an import.
    pub folder_scope: bool,
    /// An enum's members are named without the enum.
    pub unscoped_variants: bool,
    /// Tells from the text around a name in a string whether it is used there, as in `"{name}"`.
    pub is_code_in_string: fn(&str, &str) -> bool,
    /// Tells from a file's path, and the text before and after a match, that it is a whole name.
    pub is_whole_name: fn(&RelPath, &str, &str) -> bool,
    pub calls: CallSyntax,
    /// This is set if a call can reach a function in any file, whatever its own file imports.
    pub linkage: Option<Linkage>,
    /// Without a resolver, every import is unresolved.
    pub resolver: Option<Resolver>,
    pub foreign_users: ForeignUsers,
    /// Without these, the language has no tests.
    pub tests: Option<TestRules>,
}

/// The files of other languages, mostly without a grammar, that can use a language's code.
pub(crate) struct ForeignUsers {
    pub extensions: &'static [&'static str],
    /// A script that no grammar reads counts if its `#!` line names one of these.
    pub interpreters: &'static [&'static str],
    /// They can use a file by its name alone, as Kotlin uses a Java class of its own package.
    pub need_no_import: bool,
}

/// The rules for looking up a called function in the whole project.
pub(crate) struct Linkage {
    /// These words are followed by a bracket, but are not calls.
    pub keywords: &'static [&'static str],
    /// Tells from a function's file, and the text before its name, that no other file can call it.
    pub is_private: fn(&RelPath, &str) -> bool,
}

/// The rules that turn imports into files.
pub(crate) struct Resolver {
    pub resolve: fn(&Files, &RelPath, &Import) -> Resolved,
    /// Returns a word that every importer of a file must contain, if there is such a word.
    pub word_in_importers: for<'a> fn(&Files, &'a RelPath) -> Option<&'a OsStr>,
    /// Returns whether an unresolved import may lead to a file whose name it does not have.
    /// It is asked only about files for which `word_in_importers` gives no word.
    pub may_lead_to: fn(&Files, &RelPath, &Import, &RelPath) -> bool,
    /// A file with this stem is imported by its folder's name.
    pub folder_module: Option<&'static str>,
    /// Importing a file also runs the modules of the folders above it.
    pub runs_parents: bool,
    /// Returns the names that an import brings into scope.
    pub bound_names: for<'a> fn(&'a Import, &Lines<'a>) -> Vec<&'a str>,
    /// Files that are not code, such as stylesheets and tables of data, can be imported too.
    pub imports_assets: bool,
    /// Tells the files outside the language that can be imported, although not every asset can.
    pub also_imports: fn(&RelPath) -> bool,
    /// This is set if the resolver looks for the files that declare a name.
    pub declarations: Option<&'static DeclarationRules>,
    /// Returns a clause that says how code can use, or be used by, a file without an import of it.
    pub untied: fn(&Files, &RelPath) -> Option<&'static str>,
}

impl Language {
    /// Returns false for documents, whose outline is their headings.
    pub fn is_code(&self) -> bool {
        self.code_rules().is_some()
    }

    /// Returns whether the files of a folder see each other's names without an import.
    pub fn has_folder_scope(&self) -> bool {
        self.code_rules().is_some_and(|it| it.folder_scope)
    }

    /// Returns whether code in this language can import code in `other`.
    pub fn imports_from(&self, other: &Self) -> bool {
        self.is_code() && self.code_rules() == other.code_rules()
    }

    /// Returns whether a `#!` line can say that a file is in this language.
    pub(crate) fn has_scripts(&self) -> bool {
        self.file_types.iter().any(|it| !it.interpreters.is_empty())
    }

    pub(crate) fn code_rules(&self) -> Option<&'static CodeRules> {
        match self.content {
            Content::Code(rules) => Some(rules),
            Content::Document => None,
        }
    }
}

impl FileType {
    pub(crate) const fn new(
        lsp_id: Option<&'static str>,
        extensions: &'static [&'static str],
        parser: &'static dyn Parser,
    ) -> Self {
        Self {
            lsp_id,
            extensions,
            names: &[],
            interpreters: &[],
            parser,
        }
    }

    pub(crate) const fn named(mut self, names: &'static [&'static str]) -> Self {
        self.names = names;
        self
    }

    pub(crate) const fn run_by(mut self, interpreters: &'static [&'static str]) -> Self {
        self.interpreters = interpreters;
        self
    }
}

impl CodeRules {
    pub fn imports_assets(&self) -> bool {
        self.resolver.as_ref().is_some_and(|it| it.imports_assets)
    }

    /// `rules` are those of `file`, or `None` if it is not code.
    pub fn can_import(&self, file: &RelPath, rules: Option<&Self>) -> bool {
        self.imports_assets()
            || rules == Some(self)
            || (self.resolver.as_ref()).is_some_and(|it| (it.also_imports)(file))
    }
}

/// Two files have equal rules when they can import each other.
impl PartialEq for CodeRules {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
