//! Tools described by a folder.yaml.
