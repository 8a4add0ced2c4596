//! Compares the engine's answers with those of the real `git`.

mod history;
mod logging;
mod random;
mod repositories;
mod safety;
mod sandbox;
mod status;
