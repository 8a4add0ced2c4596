//! The engine against the real `git`.

mod history;
mod logging;
mod random;
mod repositories;
mod safety;
mod sandbox;
mod status;
