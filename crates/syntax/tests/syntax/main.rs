mod dependencies;
mod errors;
mod excerpts;
mod fixture;
mod languages;
mod outline;
mod project;
