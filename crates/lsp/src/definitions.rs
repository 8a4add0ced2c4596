//! Asks a server where names are defined.

use std::path::PathBuf;

use gen_lsp_types::Position;
use vfs::Location;

use crate::error::{Reason, Unavailable};
use crate::meanings;
use crate::position::{Encoding, LineIndex};
use crate::servers::{Servers, no_server};
use crate::setup::Call;

/// A place that a server named. Nothing has checked yet that the caller may read its file.
pub struct Destination {
    pub path: PathBuf,
    position: Position,
    encoding: Encoding,
}

impl Destination {
    /// Returns the place as a byte offset, given the text of its file.
    pub fn offset_in(&self, text: &str) -> usize {
        LineIndex::new(text, self.encoding).offset(self.position)
    }
}

pub struct Destinations {
    pub server: String,
    /// The definitions of each name, in the order in which the names were given.
    pub found: Vec<Vec<Destination>>,
}

impl Servers {
    /// Finds the definitions of the names at `offsets` in `text`, which `file` must still hold.
    pub fn definitions(
        &self,
        call: &Call,
        file: &Location,
        text: &str,
        offsets: &[usize],
    ) -> Result<Destinations, Unavailable> {
        let spec = call.spec_for(&file.real).ok_or_else(no_server)?;
        let deadline = call.deadline(call.setup.timing.answer);
        let found = self.ask(call, &spec, true, [deadline; 2], |session| {
            if *session.open(file)? != *text {
                return Err(Reason::Failed("was not asked: the file is changing".into()));
            }
            // An index that is still being built gives fewer definitions, but no wrong ones.
            session.connection.round_trip(deadline)?;
            let indexed_by = call.deadline(call.setup.timing.loading);
            let _ = session.connection.wait_until_loaded(indexed_by, true);
            let encoding = session.connection.state().encoding;
            let index = LineIndex::new(text, encoding);
            let destination = |(path, position)| Destination {
                path,
                position,
                encoding,
            };
            let find = |&offset: &usize| {
                let places = meanings::definitions(session, file, index.position(offset))?;
                Ok(places.into_iter().map(destination).collect())
            };
            offsets.iter().map(find).collect()
        });
        Ok(Destinations {
            found: found.map_err(|reason| Unavailable::new(&spec.name, reason))?,
            server: spec.name.clone(),
        })
    }
}
