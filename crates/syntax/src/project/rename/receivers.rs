//! Judges the receiver of a name: whether it may be the type or the module of a renamed symbol.

use std::cell::OnceCell;

use crate::import::Import;
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::prefilter::{identifiers, last_word, word_offsets};
use crate::project::bindings::ImportSource;
use crate::project::calls::{declared_type, is_common};
use crate::project::context::{Definition, ParsedFile, Project};
use crate::project::words::Word;
use crate::resolve::{Files, Resolved};
use crate::spelling::Spelling;
use crate::symbol::Kind;

/// The standard strings and collections have these members, besides the [common](is_common) ones.
const LIBRARY_MEMBERS: &str = "addAll as_bytes as_slice bytes catch charAt chars concat containsKey \
    discard each ends_with endsWith endswith entry enumerate every expect fetch flat flatMap fold \
    get_mut includes indexOf into_iter iter_mut lines lower merge peek position putAll reduce \
    retain rev reverse select setdefault shift skip slice some splice splitlines starts_with \
    startsWith startswith strip substring sum to_a to_h to_i to_owned to_s truncate unshift unwrap \
    upper zip";

pub struct Receivers<'a> {
    project: &'a Project<'a>,
    file: &'a ParsedFile,
    renamed: &'a Definition,
    namespace: &'a [String],
    imports: OnceCell<Vec<(Import, Resolved)>>,
}

impl<'a> Receivers<'a> {
    pub fn new(
        project: &'a Project<'a>,
        file: &'a ParsedFile,
        renamed: &'a Definition,
        namespace: &'a [String],
    ) -> Self {
        Self {
            project,
            file,
            renamed,
            namespace,
            imports: OnceCell::new(),
        }
    }

    /// Returns the last name of what the symbol belongs to.
    pub fn owner(&self) -> Option<&str> {
        let owner = self.renamed.outline.owner(&self.renamed.symbol);
        owner?.rsplit('.').next()
    }

    pub fn is_owner(&self, word: &Word) -> bool {
        word.receiver.is_some() && word.receiver.as_deref() == self.owner()
    }

    /// Returns whether the word is in the owner's body, or in one of its methods.
    pub fn is_in_owner(&self, word: &Word) -> bool {
        let outline = &self.file.outline;
        let mut holders = outline
            .symbols()
            .iter()
            .filter(|it| it.bytes.contains(&word.offset));
        holders.any(|it| {
            let scope = it.scope.as_deref().filter(|_| it.kind.is_callable());
            scope.unwrap_or(&it.name).rsplit('.').next() == self.owner()
        })
    }

    /// Returns whether the type around the word may have the member.
    pub fn may_inherit(&self, word: &Word) -> bool {
        let names_owner = |it: &str| word_offsets(&self.file.text, it).next().is_some();
        !self.is_also_a_librarys()
            || self.is_in_owner(word)
            || self.owner().is_some_and(names_owner)
    }

    /// Any receiver may have a member whose name is the project's alone. If libraries have that name
    /// too, the file must show that the receiver is the owner.
    pub fn may_have_member(&self, word: &Word) -> bool {
        let receiver = word.receiver.as_deref().unwrap_or_default();
        let source = self.source_of(receiver);
        match source {
            _ if self.is_owner(word) => !matches!(source, Some(ImportSource::Package(_))),
            _ if word.is_on_self() => self.may_inherit(word),
            Some(ImportSource::Package(_)) => false,
            Some(ImportSource::Files(files)) if files.contains(&self.renamed.path) => true,
            None if self.is_foreign_type(word) => false,
            _ => !self.is_also_a_librarys() || self.is_known(word),
        }
    }

    /// Returns whether the file shows that the receiver is the owner, or one of its objects.
    pub fn is_known(&self, word: &Word) -> bool {
        let source = word.receiver.as_deref().and_then(|it| self.source_of(it));
        self.is_owner(word)
            || word.is_on_self()
            || matches!(source, Some(ImportSource::Files(files)) if files.contains(&self.renamed.path))
            || self.owner().is_some_and(|it| self.has_type(word, it))
    }

    /// Recognises the `Enum` of `Enum.sum`: a type or a module that the project does not define.
    fn is_foreign_type(&self, word: &Word) -> bool {
        let [name] = self.path_before(word)[..] else {
            return false;
        };
        let before = self.file.text[..word.offset].trim_end_matches(['.', ':']);
        name.starts_with(char::is_uppercase)
            && name.contains(char::is_lowercase)
            && !before[..before.len() - name.len()].ends_with(['.', '>', '$', '@'])
            && self
                .project
                .definitions(name)
                .is_ok_and(|it| it.found.is_empty())
    }

    /// Returns whether the receiver is a module or a package through which the symbol can be reached.
    pub fn is_namespace(&self, word: &Word) -> bool {
        let (path, renamed) = (self.path_before(word), &self.renamed.symbol);
        let is_path = self.file.text[..word.offset].ends_with("::");
        let receiver = word.receiver.as_deref().unwrap_or_default();
        let shared = path.len().min(self.namespace.len());
        if shared > 0
            && self.namespace[self.namespace.len() - shared..] == path[path.len() - shared..]
        {
            return true;
        }
        if path.first().is_some_and(|it| self.is_package(it)) {
            return false;
        }
        if self.is_modules_alias(receiver) {
            return true;
        }
        match self.source_of(receiver) {
            Some(ImportSource::Files(files)) => !self.is_object(receiver, &files),
            Some(source) => source == ImportSource::Unresolved,
            None if word.is_on_self() => {
                is_path && receiver == "self" || renamed.kind == Kind::Method
            }
            // `Vec::new` is not ours, but `crate::a::new` and `::Cart` may be.
            None if is_path => !receiver.starts_with(char::is_uppercase),
            // A table may be named with the schema that it gets by default.
            None if renamed.kind == Kind::Table => renamed.scope.is_none(),
            // This is the `name` of `require("./a").name`.
            None if receiver.is_empty() => {
                let lines = Lines::new(&self.file.text);
                self.imports_symbols_file(lines.get(lines.line_at(word.offset)))
            }
            None => {
                let stem = self.renamed.path.as_path().with_extension("");
                let names_module = |line: &str| {
                    identifiers(line).any(|it| it == receiver)
                        && !line.contains('{')
                        && self.imports_symbols_file(line)
                };
                ["exports", "window", "globalThis"].contains(&receiver)
                    || stem.iter().any(|it| it == receiver) && !self.is_on_local(word)
                    || self.file.text.lines().any(names_module)
            }
        }
    }

    /// Returns whether the receiver is a parameter or a local variable.
    fn is_on_local(&self, word: &Word) -> bool {
        let (ParsedFile { path, text, .. }, receiver) =
            (self.file, word.receiver.as_deref().unwrap_or_default());
        let mut others = self.project.occurrences_in(path, text.clone(), receiver);
        let own = others
            .words
            .iter()
            .map(|it| it.offset)
            .rfind(|it| *it < word.offset);
        others.drop_locals();
        others.words.iter().all(|it| Some(it.offset) != own)
    }

    /// Recognises the `db` of `import app.store as db`.
    fn is_modules_alias(&self, name: &str) -> bool {
        let lines = Lines::new(&self.file.text);
        self.imports().iter().any(|(import, resolved)| {
            let module = last_word(import.member.as_ref().unwrap_or(&import.path));
            let alias = format!("{module} as {name}");
            word_offsets(lines.get(import.line), &alias)
                .next()
                .is_some()
                && matches!(resolved, Resolved::Files(files) if !self.is_object(module, files))
        })
    }

    /// An import that is repeated is listed once, so this goes by the text of the line.
    fn imports_symbols_file(&self, line: &str) -> bool {
        self.imports().iter().any(|(import, resolved)| {
            import.literal().is_some()
                && line.contains(&import.path)
                && matches!(resolved, Resolved::Files(files) if files.contains(&self.renamed.path))
        })
    }

    fn is_also_a_librarys(&self) -> bool {
        let name = &self.renamed.symbol.name;
        is_common(name) || (LIBRARY_MEMBERS.split(' ')).any(|it| it.eq_ignore_ascii_case(name))
    }

    /// Recognises a receiver that constructs `owner`, is declared as one, or is named after it.
    fn has_type(&self, word: &Word, owner: &str) -> bool {
        let receiver = word.receiver.as_deref().unwrap_or_default();
        let before = self.file.text[..word.offset].trim_end();
        let before = before.trim_end_matches(['.', '-', '>', ':', '?', '&']);
        let code = before.strip_suffix(receiver).unwrap_or(before);
        let is_constructor = receiver.is_empty() || receiver == "new";
        if is_constructor {
            let statement = before
                .trim_end()
                .rsplit(['\n', ';'])
                .next()
                .unwrap_or_default();
            let assigned = statement
                .rfind(owner)
                .map(|at| format!("it = {}", &statement[at..]));
            let call = if receiver.is_empty() { "" } else { "()" };
            return assigned.is_some_and(|it| declared_type(&(it + call), "it") == Some(owner));
        }
        // A field is declared anywhere in its file, and with or without `self`.
        let is_field = ["self.", "this.", "this->", "@"]
            .iter()
            .any(|it| code.ends_with(it));
        let code = match is_field {
            true => self
                .file
                .text
                .replace("self.", "")
                .replace("this.", "")
                .replace(&format!("{receiver}."), ""),
            false => code.to_owned(),
        };
        let plain = |it: &str| it.replace('_', "").to_lowercase();
        match declared_type(&code.replace(".new\n", ".new()\n"), receiver) {
            Some(declared) => declared == owner,
            None => !is_field && plain(receiver).ends_with(&plain(owner)),
        }
    }

    /// Returns the names of `a.b.` or `a::b::` before the word.
    fn path_before(&self, word: &Word) -> Vec<&str> {
        let (mut before, mut path) = (&self.file.text[..word.offset], Vec::new());
        while let Some(rest) = before
            .strip_suffix("::")
            .or_else(|| before.strip_suffix('.'))
            && let name = last_word(rest)
            && !name.is_empty()
        {
            path.insert(0, name);
            before = &rest[..rest.len() - name.len()];
        }
        path
    }

    /// Returns whether a path that starts with `root` leads out of the project.
    fn is_package(&self, root: &str) -> bool {
        let starts_external = |(import, resolved): &(Import, Resolved)| {
            matches!(resolved, Resolved::External(_))
                && import.path.split("::").next() == Some(root)
        };
        match self.source_of(root) {
            Some(source) => matches!(source, ImportSource::Package(_)),
            None => {
                let is_own = self
                    .renamed
                    .path
                    .as_path()
                    .with_extension("")
                    .iter()
                    .any(|it| it == root);
                let is_built_in = Spelling::of(self.file.path.as_path()).is_built_in(root);
                !is_own
                    && (is_built_in && root != "window"
                        || self.imports().iter().any(starts_external))
            }
        }
    }

    /// Returns whether an imported name is something that one of `files` defines, instead of a module.
    fn is_object(&self, name: &str, files: &[vfs::RelPath]) -> bool {
        let outlines = files
            .iter()
            .filter_map(|it| self.project.analyse(&self.project.syntax.outlines, it).ok());
        let is_imported_by_name = |import: &Import| {
            let line = Lines::new(&self.file.text).get(import.line);
            // Where a folder is a package, a path that ends in the name imports that package.
            let has_packages = self.renamed.rules().is_some_and(|it| it.folder_scope);
            let is_package =
                has_packages && import.literal().is_some_and(|it| last_word(it) == name);
            !is_package
                && !line.contains(&format!("* as {name}"))
                && !line.contains(&format!("{name} = "))
        };
        outlines.into_iter().any(|outline| {
            (outline.symbols().iter()).any(|it| {
                it.name == name
                    && it.parent.is_none()
                    && it.kind.is_definition()
                    && it.kind != Kind::Module
            })
        }) && self.imports().iter().all(|it| is_imported_by_name(&it.0))
    }

    fn source_of(&self, name: &str) -> Option<ImportSource> {
        (self.project).source_of(&self.file.path, &self.file.text, name)
    }

    fn imports(&self) -> &[(Import, Resolved)] {
        self.imports.get_or_init(|| {
            let ParsedFile { path, text, .. } = self.file;
            let Some(resolver) = CodeRules::of_text(path, text).and_then(|it| it.resolver.as_ref())
            else {
                return Vec::new();
            };
            let imports = self
                .project
                .syntax
                .imports
                .analyse(path, text)
                .unwrap_or_default();
            let files = Files::new(self.project);
            let resolve = |it: &Import| (it.clone(), (resolver.resolve)(&files, path, it));
            imports.iter().map(resolve).collect()
        })
    }
}
