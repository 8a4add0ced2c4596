//! Child processes, their sandbox and their logs.
