//! Goes from the names on a line to their definitions: by a language server, or else by name.

use std::collections::HashSet;
use std::sync::Arc;

use protocol::{OmissionReason, Omissions};
use syntax::{Definition, Lines, Outline, Project, Resolution, Symbol, Word};
use vfs::text::Encoding;
use vfs::{Location, RelPath};

use super::document::Document;
use super::position::Position;
use crate::text::{LineRange, line_count};
use crate::{Error, Kind, Request, Result};

/// One call looks up this many names.
const MAX_NAMES: usize = 24;
/// A definition that is no symbol is shown to the end of its brackets, within this many lines.
const MAX_STATEMENT_LINES: usize = 20;
/// The files of a language's own library have one of these in their paths.
const STANDARD_LIBRARIES: [&str; 8] = [
    "/stdlib/",
    "/lib/python",
    "/lib/lib.",
    "/rustlib/",
    "/library/",
    "/usr/include/",
    "/go/src/",
    "/usr/share/go",
];

pub struct Lookup {
    /// The names in the order of their use. One that is only being defined there is left out.
    pub names: Vec<NameLookup>,
    /// The server that answered, or why the answer goes by name.
    pub server: Result<String, lsp::Unavailable>,
    pub omitted: Omissions,
}

pub struct NameLookup {
    pub word: Word,
    pub found: Vec<Destination>,
    /// Why no definition can be shown, where that is known.
    pub obstacle: Option<String>,
}

pub struct Destination {
    pub document: Document,
    pub lines: LineRange,
    /// A field, a parameter and a whole module are no symbols.
    pub symbol: Option<(Arc<Outline>, Symbol)>,
    pub scope: DefinitionScope,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DefinitionScope {
    Project,
    Dependency,
    StandardLibrary,
    /// A whole file.
    Module,
    /// A parameter or a variable of the function that uses it.
    Local,
}

impl Request<'_> {
    /// Finds the definitions of what is used at `a.rs:12`, `a.rs:12:5`, `a.rs:12:name` or `a.rs#name`.
    pub fn lookup(&self, target: &str) -> Result<Lookup> {
        let project = self.symbols()?;
        let mut position = match self.position(&project, target)? {
            Some(position) => position,
            None => self.first_use(&project, target)?,
        };
        let mut seen = HashSet::new();
        (position.words).retain(|it| seen.insert((it.name.clone(), it.receiver.clone())));
        let mut omitted = Omissions::default();
        let excess = position
            .words
            .split_off(position.words.len().min(MAX_NAMES));
        omitted.add(
            OmissionReason::UncheckedName,
            excess.into_iter().map(|it| it.name),
        );
        let (server, mut names) = match self.ask_server(&position)? {
            Ok((server, names)) => (Ok(server), names),
            Err(why) => {
                let by_name = |word| self.by_name(&project, &position, word);
                (
                    Err(why),
                    position.words.iter().map(by_name).collect::<Result<_>>()?,
                )
            }
        };
        self.check_cancelled()?;
        let line = Lines::new(&position.text);
        let is_defined_here = |name: &NameLookup| {
            name.found.iter().any(|it| {
                let first = it
                    .symbol
                    .as_ref()
                    .map_or(it.lines.first, |it| it.1.name_line);
                it.document.path.as_ref() == Some(&position.file.path)
                    && first == line.line_at(name.word.offset)
            })
        };
        if names
            .iter()
            .any(|it| !is_defined_here(it) && !it.found.is_empty())
        {
            names.retain(|it| !is_defined_here(it));
        }
        Ok(Lookup {
            names,
            server,
            omitted,
        })
    }

    /// Reads `a.rs#name` as the symbol of that name or else as the name's first use in the file.
    fn first_use(&self, project: &Project, target: &str) -> Result<Position> {
        let (file, name) = self.named_symbol(target)?.ok_or_else(|| {
            Error::bad_params(format!(
                "{target} is not a place in a current file. def takes a.rs:12, a.rs:12:5 or a.rs:12:name"
            ))
        })?;
        if syntax::is_notebook(file.path.as_path()) {
            let message =
                "def does not look into notebooks. Read #name for a name that a cell uses";
            return Err(Error::new(Kind::Unsupported, message));
        }
        let text = self.text_of(&file)?;
        let outline = self.outline(&file.path, &text).unwrap_or_default();
        let (defined, name) = (outline.select(&name), syntax::Name::new(&name));
        let mut words = project
            .occurrences_in(&file.path, text.clone(), name.last)
            .words;
        words.retain(|it| it.is_code);
        let qualifier = name.qualifiers.last().copied();
        let word = (words
            .iter()
            .find(|word| defined.iter().any(|it| it.name_offset == word.offset)))
        .or_else(|| {
            words
                .iter()
                .find(|it| qualifier.is_some() && it.receiver.as_deref() == qualifier)
        })
        .or(words.first())
        .ok_or_else(|| {
            let (path, name) = (self.show(&file.path), name.last);
            Error::new(
                Kind::NotFound,
                format!("{path} does not use {name}. read #{name} looks in every file"),
            )
        })?;
        Ok(Position {
            line: Lines::new(&text).line_at(word.offset),
            words: vec![word.clone()],
            file,
            text,
        })
    }

    fn ask_server(
        &self,
        position: &Position,
    ) -> Result<Result<(String, Vec<NameLookup>), lsp::Unavailable>> {
        let offsets = Vec::from_iter(position.words.iter().map(|it| it.offset));
        self.with_servers(|servers, call| {
            let answer = servers.definitions(call, &position.file, &position.text, &offsets)?;
            let describe = |(word, mut places): (&Word, Vec<lsp::Destination>)| {
                let is_stub =
                    |it: &lsp::Destination| it.path.extension().is_some_and(|it| it == "pyi");
                if !places.iter().all(is_stub) {
                    places.retain(|it| !is_stub(it));
                }
                let (mut found, mut obstacle) = (Vec::<Destination>::new(), None);
                for place in places {
                    match self.open_dependency(&place.path, |it| call.spec_for(it).is_some()) {
                        Ok((file, text)) => {
                            let offset = place.offset_in(&text);
                            found.push(self.destination(position, word, file, text, offset));
                        }
                        Err(error) => obstacle = Some(error.message),
                    }
                }
                found.dedup_by(|a, b| (&a.document.name, a.lines) == (&b.document.name, b.lines));
                let word = word.clone();
                NameLookup {
                    word,
                    found,
                    obstacle,
                }
            };
            let names = position.words.iter().zip(answer.found).map(describe);
            Ok((answer.server, names.collect()))
        })
    }

    fn by_name(&self, project: &Project, position: &Position, word: &Word) -> Result<NameLookup> {
        let (file, text) = (&position.file, &position.text);
        let of_symbol = |it: Definition| Destination {
            document: self.document_of(&it),
            lines: LineRange::of(&it.symbol),
            scope: self.scope_of(&it.path),
            symbol: Some((it.outline, it.symbol)),
        };
        let of_place = |(path, offset): (RelPath, usize)| {
            let file = self.resolve_listed(&path).ok()?;
            let text = self.text_of(&file).ok()?;
            Some(self.destination(position, word, file, text, offset))
        };
        let candidates = match project.resolve_word(&file.path, text, word) {
            Err(syntax::ProjectError::Parse { .. }) => {
                Resolution::Symbols(project.definitions(&word.name)?.found)
            }
            other => other?,
        };
        let mut obstacle = None;
        let found = match candidates {
            Resolution::Local(at) => {
                vec![self.destination(position, word, file.clone(), text.clone(), at)]
            }
            Resolution::Symbols(all) => all.into_iter().map(of_symbol).collect(),
            Resolution::Fields(all) => all.into_iter().filter_map(of_place).collect(),
            Resolution::Module(files) => files
                .into_iter()
                .filter_map(|it| of_place((it, 0)))
                .collect(),
            Resolution::Package { package, name } => {
                let found = self.definitions_in_package(file, &package, &name);
                obstacle =
                    (found.is_empty()).then(|| format!("it comes from the package {package}"));
                found.into_iter().map(of_symbol).collect()
            }
        };
        Ok(NameLookup {
            word: word.clone(),
            found,
            obstacle,
        })
    }

    /// Describes the definition of `word` that is at `offset` of `file`.
    fn destination(
        &self,
        position: &Position,
        word: &Word,
        file: Location,
        text: Arc<str>,
        offset: usize,
    ) -> Destination {
        let (lines, outline) = (
            Lines::new(&text),
            self.outline(&file.path, &text).unwrap_or_default(),
        );
        let line = lines.line_at(offset).min(line_count(&text).max(1));
        let is_module = offset == 0 && !text.starts_with(&word.name);
        // A server may point at a definition's name, or at its start.
        let is_there = |it: &&Symbol| {
            (it.name_offset..it.name_offset + it.name.len()).contains(&offset)
                || (it.bytes.start..it.name_offset).contains(&offset)
                    && it.name == word.name
                    && (!is_module || word.is_called)
        };
        let symbol = outline.symbols().iter().rfind(is_there).map(|it| {
            let implementation = outline.parent(it).filter(|_| outline.is_overload(it));
            implementation.unwrap_or(it)
        });
        let function = outline.holders(line).find(|it| it.kind.is_callable());
        let is_local = file == position.file
            && word.receiver.is_none()
            && function.is_some_and(|it| LineRange::of(it).contains(position.line));
        let (scope, lines) = match symbol {
            Some(symbol) => (self.scope_of(&file.path), LineRange::of(symbol)),
            None if is_module => (
                DefinitionScope::Module,
                LineRange {
                    first: 1,
                    last: line_count(&text).max(1),
                },
            ),
            None if is_local => (
                DefinitionScope::Local,
                LineRange {
                    first: line,
                    last: line,
                },
            ),
            None => (self.scope_of(&file.path), statement(&lines, line)),
        };
        Destination {
            symbol: symbol.map(|it| (outline.clone(), it.clone())),
            lines,
            scope,
            document: Document {
                name: self.show(&file.path),
                text: text.clone().into(),
                encoding: Encoding::Utf8,
                path: Some(file.path.clone()),
                location: Some(file),
            },
        }
    }

    fn scope_of(&self, path: &RelPath) -> DefinitionScope {
        let name = path.to_string();
        let is_standard = STANDARD_LIBRARIES.iter().any(|it| name.contains(it));
        match self.view().is_ok_and(|it| it.get(path).is_some()) {
            true => DefinitionScope::Project,
            false if is_standard && !name.contains("-packages/") => {
                DefinitionScope::StandardLibrary
            }
            false => DefinitionScope::Dependency,
        }
    }
}

/// Returns the lines from `first` to where the brackets that it opens are closed.
fn statement(lines: &Lines, first: usize) -> LineRange {
    let mut depth = 0;
    let is_closed = |line: &usize| {
        let count = |brackets: [char; 3]| lines.get(*line).matches(brackets).count() as isize;
        depth += count(['(', '[', '{']) - count([')', ']', '}']);
        depth <= 0
    };
    let last = (first..first + MAX_STATEMENT_LINES).find(is_closed);
    LineRange {
        first,
        last: last.unwrap_or(first),
    }
}
