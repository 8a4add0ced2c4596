//! The root, the file set, mapped contents, the watcher and the change log.
