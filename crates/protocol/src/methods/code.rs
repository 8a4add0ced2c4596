//! Symbols, folding, imports and calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Strings;
use crate::{Omissions, Target};

methods! {
    /// Lists a file's symbols in order of position, nested ones included.
    CodeOutline: "code.outline", Reads, OutlineParams => OutlineReply;
    /// Gives a file's signatures. Each run of lines left out becomes a line such as `… 12-40`.
    CodeFold: "code.fold", Reads, FoldParams => FoldReply;
    /// Finds every definition of a name: source first, then tests, vendored and generated files; then by path and line.
    CodeDefinitions: "code.definitions", Reads, DefinitionsParams => DefinitionsReply;
    /// Finds the lines that use a symbol, in the order of `code.definitions`.
    CodeReferences: "code.references", Reads, ReferencesParams => ReferencesReply;
    /// Resolves imports to files, nearest first and then by path.
    CodeDependencies: "code.dependencies", Reads, DependenciesParams => DependenciesReply;
    /// Finds a shortest path of calls from one symbol to another.
    CodePath: "code.path", Reads, PathParams => PathReply;
    /// Finds the tests that reach a symbol or a file, nearest first, and the command that runs them.
    CodeTests: "code.tests", Reads, TestsParams => TestsReply;
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutlineParams {
    pub path: Target,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OutlineReply {
    pub symbols: Vec<Symbol>,
    /// The lines that could not be parsed, and may hold more symbols.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Symbol {
    /// Unqualified.
    pub name: String,
    pub kind: String,
    /// Includes decorators and attributes, but not the comment above.
    pub start_line: usize,
    pub end_line: usize,
    /// The name of what it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FoldParams {
    pub path: Target,
    /// Symbols to leave unfolded.
    pub open: Option<Strings>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoldReply {
    pub content: String,
    /// The lines that could not be parsed, and may hold more symbols.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DefinitionsParams {
    /// `next`, `Parser.next` or `parser::Parser::next`.
    pub name: String,
    /// A commit to take the files from, in place of the worktree.
    pub rev: Option<String>,
    /// Default 50.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DefinitionsReply {
    pub definitions: Vec<Definition>,
    pub total: usize,
    pub truncated: bool,
    /// When there is no definition: names that are spelt alike.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<String>,
    /// The files that may hold more definitions.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
    /// Files that hold the name but could not be parsed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unparsed: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Definition {
    pub path: String,
    #[serde(flatten)]
    pub symbol: Symbol,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReferencesParams {
    /// `#name`, `a.rs#Parser.next`, or `a.rs:12` for the symbol at that line.
    pub target: Target,
    /// Default 100.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReferencesReply {
    pub references: Vec<Reference>,
    /// Lines that may use it too: a server resolved them neither to it nor to another symbol, or their language is not parsed. They follow `references` in `skip` and `limit`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<Reference>,
    /// True when a language server confirmed each of `references`. Otherwise every identifier of that name counts, whatever its type.
    pub precise: bool,
    pub truncated: bool,
    /// Which server answered, or why the answer is not precise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Why `references` may lack some uses. Absent when it does not.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
    /// Files that hold the name but could not be parsed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unparsed: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    pub path: String,
    pub line: usize,
    pub text: String,
    /// The symbol that holds the line, such as `Parser.next`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DependenciesParams {
    /// A file, or a folder for all its files.
    pub path: Target,
    /// Find what imports it instead.
    #[serde(default)]
    pub reverse: bool,
    /// How many imports away to go. Default 1.
    pub depth: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DependenciesReply {
    pub edges: Vec<Edge>,
    /// Packages and system headers, by name.
    pub external: Vec<String>,
    /// Imports that lead to no file, or to several, as written.
    pub unresolved: Vec<String>,
    /// One loop for each group of files that import each other. The last file imports the first.
    pub cycles: Vec<Vec<String>>,
    pub truncated: bool,
    /// Under `reverse`: lines that may import it, judged by their text alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<Reference>,
    /// Why `edges` and `cycles` may lack some. Absent when they do not.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
    /// Files whose imports could not be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unparsed: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    /// The file that imports, also under `reverse`.
    pub from: String,
    pub to: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathParams {
    /// `#name`, `a.rs#Parser.next`, or `a.rs:12` for the symbol at that line.
    pub target: Target,
    /// The symbol to reach, in the same forms.
    pub to: Target,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PathReply {
    pub found: bool,
    /// In the order of the calls. Empty if none was found, or both ends are one symbol.
    pub steps: Vec<Step>,
    /// What could hide a path, when none was found.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// The line of the call, within the caller.
    #[serde(flatten)]
    pub call: Reference,
    pub callee: Definition,
    /// False if the step goes by name, and so may mean another symbol.
    pub certain: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestsParams {
    /// A file, or a symbol as for `code.path`.
    pub target: Target,
    /// Default 100.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestsReply {
    pub tests: Vec<Test>,
    pub total: usize,
    pub truncated: bool,
    /// A shell command, to be run at the root. Absent if no runner is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// How many of the tests the command covers, from the nearest on.
    pub covered: usize,
    /// Why `tests` may lack some.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Test {
    pub path: String,
    /// A test, or a class or group of them. Absent for all the tests of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<Symbol>,
    /// How many calls or imports away it is.
    pub steps: usize,
    /// The symbols or files between it and the target, starting at the test.
    pub through: Vec<String>,
    /// False if any step goes by name.
    pub certain: bool,
}
