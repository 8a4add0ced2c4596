//! One file of code, with all that its own text says about its names.

use std::iter::successors;
use std::sync::Arc;

use vfs::RelPath;

use crate::engine::NonCode;
use crate::error::Error;
use crate::language::CodeRules;
use crate::outline::Outline;
use crate::prefilter::{is_identifier, last_word};
use crate::project::context::{Definition, ParsedFile, Project, Result};
use crate::project::mentions::Source;
use crate::symbol::{Kind, Symbol};
use crate::testing::{TestRole, TestSite};

pub struct CodeFile {
    pub parsed: ParsedFile,
    pub rules: &'static CodeRules,
    pub non_code: Arc<NonCode>,
    /// Pairs each name that is imported `as` another with that other.
    pub aliases: Vec<(String, String)>,
}

impl CodeFile {
    pub fn read(project: &Project, path: &RelPath) -> Result<Self> {
        let parsed = project.parse(path, project.read(path)?)?;
        let rules = CodeRules::of_text(path, &parsed.text);
        let rules = rules.ok_or_else(|| Error::NoGrammar.in_file(path))?;
        let non_code = project.syntax.non_code.analyse(path, &parsed.text)?;
        let text = &*parsed.text;
        // Inside a function, `as` more likely makes a cast.
        let is_import =
            |&at: &usize| !non_code.contains(at) && holder(&parsed.outline, at).is_none();
        let pair = |at: usize| {
            let alias = text[at + " as ".len()..]
                .split(|c| !is_identifier(c))
                .next()?;
            let name = Some(last_word(&text[..at])).filter(|it| !it.is_empty())?;
            (alias.len() > 1 || alias.starts_with(char::is_alphabetic))
                .then(|| (name.to_owned(), alias.to_owned()))
        };
        let offsets = memchr::memmem::find_iter(text.as_bytes(), " as ");
        let aliases = offsets.filter(is_import).filter_map(pair).collect();
        Ok(Self {
            aliases,
            parsed,
            rules,
            non_code,
        })
    }

    pub fn path(&self) -> &RelPath {
        &self.parsed.path
    }

    pub fn source(&self) -> Source<'_> {
        Source::new(&self.parsed.path, &self.parsed.text)
    }

    /// Returns the name that `word` stands for in this file.
    pub fn unaliased<'a>(&'a self, word: &'a str) -> &'a str {
        let alias = self.aliases.iter().find(|it| it.1 == word);
        alias.map_or(word, |it| &it.0)
    }

    /// Returns the innermost symbol that holds the byte at `offset`, unless that is a module or
    /// one clause of a function.
    pub fn holder(&self, offset: usize) -> Option<&Symbol> {
        holder(&self.parsed.outline, offset)
    }
}

fn holder(outline: &Outline, offset: usize) -> Option<&Symbol> {
    let started = outline
        .symbols()
        .partition_point(|it| it.bytes.start <= offset);
    let mut outwards = successors(outline.symbols()[..started].last(), |it| outline.parent(it));
    outwards.find(|it| {
        it.bytes.contains(&offset) && it.kind != Kind::Module && !outline.is_overload(it)
    })
}

impl Definition {
    pub(super) fn key(&self) -> (RelPath, usize) {
        (self.path.clone(), self.symbol.name_offset)
    }

    pub(super) fn with_symbol(&self, symbol: &Symbol) -> Self {
        Self {
            path: self.path.clone(),
            text: self.text.clone(),
            outline: self.outline.clone(),
            symbol: symbol.clone(),
        }
    }

    pub(super) fn parent(&self) -> Option<&Symbol> {
        self.outline.parent(&self.symbol)
    }

    /// Returns the type or object through which it is named. A module's members have none.
    pub(super) fn owner(&self) -> Option<&str> {
        let is_free = |it: &Symbol| it.kind == Kind::Module || it.kind == Kind::Type;
        let is_free = self.symbol.scope.is_none() && self.parent().is_some_and(is_free);
        let owner = self.outline.owner(&self.symbol).filter(|_| !is_free);
        owner.and_then(|it| it.rsplit('.').next())
    }

    /// Returns the function or the test outside which it cannot be named.
    pub(super) fn local_to(&self) -> Option<&Symbol> {
        let is_scope = |it: &&Symbol| it.kind.is_callable() || it.kind == Kind::Test;
        (self.parent().filter(is_scope)).filter(|_| self.symbol.kind != Kind::Method)
    }

    pub(super) fn is_constructor(&self) -> bool {
        let name = self.symbol.name.as_str();
        let is_reserved = || {
            self.rules()
                .is_some_and(|it| it.calls.constructors.contains(&name))
        };
        self.symbol.kind.is_callable()
            && (self.owner()).is_some_and(|it| it == name || is_reserved())
    }

    /// Returns the word by which other code reaches it.
    pub(super) fn called_as(&self) -> &str {
        let owner = self.owner().filter(|_| self.is_constructor());
        owner.unwrap_or(&self.symbol.name)
    }

    /// Returns whether using it runs or includes the code that it mentions.
    pub(super) fn passes_calls_on(&self) -> bool {
        use Kind::*;
        [Function, Method, Macro, Constant, Variable, Property].contains(&self.symbol.kind)
    }

    pub(in crate::project) fn test_role(&self) -> Option<TestRole> {
        let site = TestSite {
            path: &self.path,
            text: &self.text,
            outline: &self.outline,
            symbol: Some(&self.symbol),
        };
        (self.rules()?.tests.as_ref()?.role)(&site)
    }
}
