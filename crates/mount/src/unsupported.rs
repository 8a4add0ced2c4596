//! Where there is no FUSE, each call says so.

use std::path::Path;

use crate::Error;

pub fn check() -> Result<(), Error> {
    Err(Error::Unsupported)
}

pub fn serve(_: client::Endpoint, _: &Path, _: impl FnOnce(&Path)) -> Result<(), Error> {
    check()
}

pub fn unmount(_: &Path) -> Result<(), Error> {
    check()
}
