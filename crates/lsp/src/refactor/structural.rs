//! Completes the rename of a member where types are matched by their shape.
//!
//! In TypeScript, and under a Python protocol, two types can depend on having a member of one name
//! although nothing declares that. A server renames only one of them, but it reports the errors that
//! follow. So the rename is tried, and for each new error the other occurrences of the name are
//! searched for the fewest whose renaming removes it.
//!
//! Invariant: an occurrence is added only if the server reports an error without it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use syntax::{Kind, Lines, Spelling, Symbol};
use vfs::{Location, RelPath};

use super::changes::{self, Failure, FileChanges, Refactoring, Refusal};
use super::request::Rename;
use super::trial::{NewError, Trials};
use super::{collision, python};
use crate::error::Reason;
use crate::meanings;
use crate::session::Session;
use crate::spec::Toolchain;

/// A trial covers this many files at most. The check after the edit reports on the others.
const MAX_CHECKED_FILES: usize = 500;

#[derive(Clone)]
struct Occurrence {
    file: Location,
    text: Arc<str>,
    offset: usize,
}

/// The changes that rename one other member, with all of its uses.
type Group = Arc<[FileChanges]>;

struct Search<'a, 'b> {
    session: &'a mut Session<'b>,
    rename: &'a Rename<'a>,
    trials: Trials,
    /// The group of each occurrence that was asked about, or that such a group covers.
    groups: HashMap<(PathBuf, usize), Group>,
    /// Once this has passed, the search keeps what it has found.
    until: Instant,
}

/// `pass_timeout` limits each check of all the files that the changes can affect.
pub(super) fn complete(
    session: &mut Session,
    rename: &Rename,
    result: &mut Refactoring,
    pass_timeout: Duration,
) -> Result<(), Failure> {
    let now = Instant::now();
    let mut search = Search {
        until: now + session.deadline.at.saturating_duration_since(now) / 2,
        session,
        rename,
        trials: Trials::default(),
        groups: HashMap::new(),
    };
    let all = search.occurrences();
    loop {
        let files = search.affected_files(result);
        let mut errors = search.errors(result, &files, Instant::now() + pass_timeout)?;
        let is_complete = errors.is_empty();
        while let Some(error) = errors.first() {
            let Some(needed) = search.needed_for(error, result, &all)? else {
                result.caveat = Some("time ran out before all types were made to match".into());
                return Ok(());
            };
            if needed.is_empty() {
                return Err(search.refusal(error));
            }
            for occurrence in needed {
                search.follow(&occurrence, result)?;
            }
            let mut failing = Vec::from_iter(errors.into_iter().map(|it| it.file));
            failing.dedup();
            errors = search.errors(result, &failing, search.until)?;
        }
        if is_complete {
            return Ok(());
        }
    }
}

impl Search<'_, '_> {
    /// Lists the occurrences of the old name, in all the files that the server takes.
    fn occurrences(&mut self) -> Vec<Occurrence> {
        let mut all = Vec::new();
        for file in self.served(self.rename.mentions) {
            let Ok(contents) = self.session.vfs.read(&file) else {
                continue;
            };
            let text = Arc::<str>::from(vfs::text::decode(&contents.bytes).text);
            let offsets = Spelling::of(&file.real).offsets(&text, self.rename.old);
            all.extend(offsets.map(|offset| Occurrence {
                file: file.clone(),
                text: text.clone(),
                offset,
            }));
        }
        all
    }

    fn served(&self, paths: &[RelPath]) -> Vec<Location> {
        let paths = paths.iter().map(RelPath::as_path);
        let served = paths.filter(|it| self.session.spec.serves(it));
        served
            .flat_map(|it| self.session.vfs.resolve_path(it))
            .collect()
    }

    /// Lists the files in which the changes can bring an error, the likeliest first.
    fn affected_files(&self, result: &Refactoring) -> Vec<Location> {
        let mut paths = Vec::from_iter(result.files.iter().map(|it| it.file.path.clone()));
        let mut importers = (self.rename.importers)(&paths);
        importers.sort_by_key(|it| !self.rename.mentions.contains(it));
        // A global type is used without an import.
        for path in importers.iter().chain(self.rename.mentions) {
            if paths.len() < MAX_CHECKED_FILES && !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        self.served(&paths)
    }

    fn errors(
        &mut self,
        changes: &Refactoring,
        files: &[Location],
        until: Instant,
    ) -> Result<Vec<NewError>, Reason> {
        let until = until.min(self.until);
        (self.trials).new_errors(self.session, &changes.files, files, until)
    }

    /// Finds a minimal set of occurrences whose renaming removes `error`. It is empty if none does,
    /// and `None` if the time has run out.
    fn needed_for(
        &mut self,
        error: &NewError,
        result: &Refactoring,
        all: &[Occurrence],
    ) -> Result<Option<Vec<Occurrence>>, Failure> {
        let mut rest = Vec::from_iter(all.iter().filter(|it| !result.covers(&it.file, it.offset)));
        rest.sort_by_key(|it| match it.file.real == error.file.real {
            true => it.offset.abs_diff(error.offset),
            false => usize::MAX,
        });
        let mut needed = Vec::new();
        // The shortest prefix that removes the error ends in an occurrence that is needed. It is
        // found by doubling and then halving, so that distant occurrences are seldom asked about.
        loop {
            let (mut too_short, mut enough) = (0, None);
            while enough.is_none_or(|it| it > too_short + 1) {
                if enough.is_none() && too_short == rest.len() {
                    return Ok(Some(Vec::new()));
                }
                let length = match enough {
                    Some(enough) => too_short.midpoint(enough),
                    None => (too_short * 4).clamp(1, rest.len()),
                };
                let tried = needed.iter().chain(&rest[..length]).copied();
                match self.removes(error, result, tried)? {
                    Some(true) => enough = Some(length),
                    Some(false) => too_short = length,
                    None => return Ok(None),
                }
            }
            needed.push(rest[too_short]);
            rest.truncate(too_short);
            if rest.is_empty() || self.removes(error, result, needed.iter().copied())? == Some(true)
            {
                return Ok(Some(needed.into_iter().cloned().collect()));
            }
        }
    }

    /// Returns whether `error` is gone once `others` are renamed too, or `None` if time runs out.
    fn removes<'o>(
        &mut self,
        error: &NewError,
        result: &Refactoring,
        others: impl Iterator<Item = &'o Occurrence>,
    ) -> Result<Option<bool>, Failure> {
        let mut tried = Refactoring {
            files: result.files.clone(),
            ..Refactoring::default()
        };
        for other in others {
            if Instant::now() > self.until {
                return Ok(None);
            }
            if !tried.covers(&other.file, other.offset) {
                tried.merge(self.group(other)?.to_vec())?;
            }
        }
        let errors = self.errors(&tried, std::slice::from_ref(&error.file), self.until)?;
        Ok(Some(!error.is_among(&errors)))
    }

    fn follow(&mut self, occurrence: &Occurrence, result: &mut Refactoring) -> Result<(), Failure> {
        result.merge(self.group(occurrence)?.to_vec())?;
        let line = Lines::new(&occurrence.text).line_at(occurrence.offset);
        let place = (occurrence.file.path.clone(), line);
        if !result.followed.contains(&place) {
            result.followed.push(place);
        }
        let Occurrence { file, offset, .. } = occurrence;
        collision::check(self.session, self.rename, (file, *offset), &result.files)?;
        match self.session.spec.toolchain {
            Toolchain::Python => python::complete(self.session, self.rename, result),
            _ => Ok(()),
        }
    }

    fn group(&mut self, occurrence: &Occurrence) -> Result<Group, Failure> {
        let key = (occurrence.file.real.clone(), occurrence.offset);
        if let Some(known) = self.groups.get(&key) {
            return Ok(known.clone());
        }
        let group = self.ask_for_group(occurrence)?;
        let is_own = |it: &FileChanges| it.file.real == self.rename.file.real;
        // A declaration file describes other code, which would keep the old name.
        let group = match group
            .iter()
            .any(|it| is_declarations(&it.file) && !is_own(it))
        {
            true => Group::default(),
            false => Group::from(group),
        };
        for file in group.iter() {
            for (range, _) in &file.changes {
                let key = (file.file.real.clone(), range.start);
                self.groups.entry(key).or_insert_with(|| group.clone());
            }
        }
        Ok(self.groups.entry(key).or_insert(group).clone())
    }

    /// The group is empty for prose, and for a name that the project does not own.
    fn ask_for_group(&mut self, occurrence: &Occurrence) -> Result<Vec<FileChanges>, Failure> {
        let (Occurrence { file, text, offset }, Rename { old, new, .. }) =
            (occurrence, self.rename);
        let mut answer = match changes::rename_at(self.session, file, *offset, new) {
            Err(Failure::Refused(_) | Failure::Unavailable(Reason::Failed(_))) => {
                Refactoring::default()
            }
            other => other?,
        };
        let end = offset + old.len();
        let alone = |replacement: String| {
            vec![FileChanges {
                file: file.clone(),
                text: text.clone(),
                changes: vec![(*offset..end, replacement)],
            }]
        };
        let as_key = format!("{new}: {old}");
        let replacements = || answer.files.iter().flat_map(|it| &it.changes);
        // The server takes `{ name }` for the variable, where only the key can be meant.
        let own = answer.files.iter().find(|it| it.file.real == file.real);
        let own = own.and_then(|it| it.changes.iter().find(|it| it.0.start == *offset));
        if own.is_some_and(|it| it.1 == format!("{old}: {new}")) {
            return Ok(alone(as_key));
        }
        if own.is_some() {
            let is_member = replacements().all(|it| it.1 == *new || it.1 == as_key);
            let is_listed = |it: &FileChanges| self.rename.mentions.contains(&it.file.path);
            if !is_member || !answer.moves.is_empty() || !answer.files.iter().all(is_listed) {
                answer.files.clear();
            }
            return Ok(answer.files);
        }
        let quotes = ['"', '\'', '`'];
        let is_quoted = text[..*offset].ends_with(quotes) && text[end..].starts_with(quotes);
        // An enum's value may be stored or sent elsewhere.
        let is_enum = |it: &Symbol| it.kind == Kind::Enum && it.bytes.contains(offset);
        if is_quoted
            && (self.rename.outline)(file, text)
                .symbols()
                .iter()
                .any(is_enum)
        {
            return Ok(Vec::new());
        }
        Ok(
            match is_quoted || meanings::is_definition(self.session, file, text, *offset)? {
                true => alone((*new).to_owned()),
                false => Vec::new(),
            },
        )
    }

    fn refusal(&mut self, error: &NewError) -> Failure {
        let text = self.session.open(&error.file).unwrap_or_default();
        Failure::Refused(Refusal::NewError {
            path: error.file.path.clone(),
            line: Lines::new(&text).line_at(error.offset),
            message: crate::report::message(&error.raw),
        })
    }
}

fn is_declarations(file: &Location) -> bool {
    let endings = [".d.ts", ".d.mts", ".d.cts", ".pyi"];
    (endings.iter()).any(|it| file.path.as_bytes().ends_with(it.as_bytes()))
}
