mod dependencies;
mod excerpts;
mod fixture;
mod languages;
mod outline;
mod project;
