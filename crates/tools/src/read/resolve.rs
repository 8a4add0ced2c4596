//! From a target to what it names.

use vfs::Location;

use super::{Arguments, Definitions, List, Map, Passage, Section, binary};
use crate::document::Raw;
use crate::target::{self, Part, Target};
use crate::{Call, Error, Kind, Result, code};

pub(super) fn section(
    call: &Call,
    arguments: &Arguments,
    target: &str,
    picture_room: &mut usize,
) -> Result<Section> {
    let (raw, part) = match target::parse(&call.vfs, target)? {
        Target::Definitions(name) => {
            return Definitions::in_project(call, &name).map(Section::Definitions);
        }
        Target::Glob(glob) => return List::paths(call, &glob).map(Section::List),
        Target::Changes => return List::changes(call, arguments).map(Section::List),
        Target::Path { location, rev, .. } if location.real.is_dir() => {
            return folder(call, &location, rev);
        }
        Target::Path {
            location,
            rev,
            part,
        } => (Raw::file(call, location, rev.as_deref())?, part),
        Target::Log { job, lines } => (Raw::log(call, &job)?, lines.map(Part::Lines)),
    };
    if let Some((description, picture)) = binary::describe(&raw.bytes, picture_room) {
        return Ok(Section::Note(
            format!("==> {} ({description})", raw.name),
            picture,
        ));
    }
    let document = raw.decode();
    Ok(
        match part.or(arguments.habitual_lines()?.map(Part::Lines)) {
            None => Section::Passage(Passage::whole(document)),
            Some(Part::Lines(lines)) => Section::Passage(Passage::lines(document, lines)?),
            Some(Part::Symbol(name)) => {
                let outline = document.outline(call)?;
                let symbols = code::find(&outline, &document.name, &name)?;
                let has_members =
                    |symbol: &&syntax::Symbol| super::passage::has_members(&outline, symbol);
                if arguments.fold && !symbols.iter().any(has_members) {
                    Section::Passage(Passage::whole(document).opening(&symbols))
                } else {
                    Section::Definitions(Definitions::in_file(&document, &outline, &name, &symbols))
                }
            }
        },
    )
}

fn folder(call: &Call, location: &Location, rev: Option<String>) -> Result<Section> {
    if let Some(rev) = rev {
        let message =
            format!("a folder cannot be read at {rev}. Name a file, or use git with op=show");
        return Err(Error::new(Kind::BadParams, message));
    }
    Map::of(call, location).map(Section::Map)
}
