//! How one symbol reaches another, and which tests reach a symbol or a file.

use std::sync::Arc;

use protocol::{OmissionReason, Omissions};
use syntax::{Call, Definition, Gaps, Kind as SymbolKind, Project, Reach, ReachingTest};
use vfs::Location;

use super::symbols::find_symbols;
use super::target::{Part, Target};
use super::test_command::{Limits, TestRun};
use crate::{Error, Kind, Request, Result};

const COMMAND_LIMITS: Limits = Limits {
    tests: 12,
    files: 10,
};

pub struct CallRoute {
    /// The list is `None` if no path was found, and empty if both ends are one symbol.
    pub steps: Option<Vec<Call>>,
    /// What could hide a path, when none was found.
    pub omitted: Omissions,
}

pub struct Tests {
    /// The tests are sorted by steps, then with the certain ones first, then by place.
    pub found: Vec<ReachingTest>,
    pub run: Option<TestRun>,
    pub omitted: Omissions,
}

/// What a target names.
enum Subject {
    Symbols(Vec<Definition>),
    File(Location),
}

impl Request<'_> {
    /// Finds a shortest path of calls from the symbol that `from` names to the one that `to` does.
    pub fn call_path(&self, from: &str, to: &str) -> Result<CallRoute> {
        let project = self.symbols()?;
        let symbols = |target: &str| match self.call_subject(&project, target)? {
            Subject::Symbols(symbols) => Ok(symbols),
            Subject::File(_) => Err(Error::bad_params(format!(
                "{target} is not a symbol. path takes #name or path#name; deps follows a file's imports"
            ))),
        };
        let found = project.call_path(&symbols(from)?, &symbols(to)?)?;
        Ok(CallRoute {
            omitted: self.omitted_calls(&found.gaps),
            steps: found.steps,
        })
    }

    /// Finds the tests that reach the symbol or the file that `target` names.
    pub fn tests(&self, target: &str) -> Result<Tests> {
        let project = self.symbols()?;
        let all = match self.call_subject(&project, target)? {
            Subject::Symbols(symbols) => project.tests_reaching(&symbols, Reach::All)?,
            Subject::File(file) => project.tests_of_file(&self.listed_path(&file))?,
        };
        Ok(Tests {
            run: TestRun::of(&project, &self.vfs, &all.found, COMMAND_LIMITS),
            omitted: self.omitted_calls(&all.gaps),
            found: all.found,
        })
    }

    fn listed_path(&self, file: &Location) -> vfs::RelPath {
        vfs::RelPath::within(self.root(), &file.real)
    }

    fn call_subject(&self, project: &Project, target: &str) -> Result<Subject> {
        let name = match self.target(target)? {
            Target::Path {
                location,
                rev: None,
                part,
            } => match part {
                Some(part) => return self.symbols_in(&location, part).map(Subject::Symbols),
                None if location.real.is_dir() => {
                    return Err(Error::bad_params(format!(
                        "{target} is a folder. Name a file or a symbol in it"
                    )));
                }
                None if location.real.exists()
                    || target.contains('/')
                    || syntax::Language::of(&location.real).is_some() =>
                {
                    return self.existing(location).map(Subject::File);
                }
                None => target.to_owned(),
            },
            Target::Definitions(name) => name,
            _ => {
                return Err(Error::bad_params(format!(
                    "{target} is not a symbol or a file of the worktree. Give #name, path#name or path"
                )));
            }
        };
        let all = project.definitions(&name)?;
        match all.found.is_empty() {
            true => Err(self.unknown_name(&name, &all.unparsed)),
            false => Ok(Subject::Symbols(with_members(all.found))),
        }
    }

    fn symbols_in(&self, location: &Location, part: Part) -> Result<Vec<Definition>> {
        let (source, file) = (self.source(location)?, self.show(&location.path));
        let symbols = match &part {
            Part::Symbol(name) => {
                find_symbols(&source.outline, &file, name)?;
                source.outline.select(name)
            }
            Part::Lines(lines) => source.outline.innermost_on(lines.first..=lines.last),
        };
        if symbols.is_empty() {
            let message = format!("no symbol holds {file}{part}. Name one, as in {file}#name");
            return Err(Error::new(Kind::NotFound, message));
        }
        let text: Arc<str> = source.text.as_str().into();
        let definition = |symbol: &syntax::Symbol| Definition {
            path: self.listed_path(location),
            text: text.clone(),
            outline: source.outline.clone(),
            symbol: symbol.clone(),
        };
        Ok(with_members(symbols.into_iter().map(definition).collect()))
    }

    fn omitted_calls(&self, gaps: &Gaps) -> Omissions {
        let (mut omitted, show) = (Omissions::default(), |path| self.show(path));
        omitted.add(
            OmissionReason::UnfollowedName,
            gaps.unfollowed.iter().cloned(),
        );
        omitted.add(
            OmissionReason::UncheckedMentions,
            gaps.unread.iter().map(show),
        );
        omitted.add(OmissionReason::ParseFailed, gaps.unparsed.iter().map(show));
        omitted.add(
            OmissionReason::UnparsedLanguage,
            gaps.foreign.iter().map(show),
        );
        omitted.add_unnamed(OmissionReason::Denied, gaps.denied);
        omitted
    }
}

/// A type, an `impl` block or a module also stands for the functions that its file has for it.
fn with_members(mut symbols: Vec<Definition>) -> Vec<Definition> {
    let mut members = Vec::new();
    for it in &symbols {
        let (own, outline) = (&it.symbol, &it.outline);
        if own.kind.is_type() || matches!(own.kind, SymbolKind::Impl | SymbolKind::Module) {
            let inside = outline.symbols().iter().filter(|member| {
                member.kind.is_callable()
                    && (own.bytes.contains(&member.name_offset)
                        || own.kind.is_type() && outline.owner(member) == Some(&own.name))
            });
            members.extend(inside.map(|symbol| Definition {
                symbol: symbol.clone(),
                ..it.clone()
            }));
        }
    }
    symbols.retain(|it| it.symbol.kind != SymbolKind::Impl);
    symbols.extend(members);
    symbols
}
