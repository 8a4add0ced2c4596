"""Writes the packages of a release. `scripts/package` runs this, after building the programs."""
