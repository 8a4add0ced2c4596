mod dependencies;
mod excerpts;
mod fixture;
mod outline;
mod project;
