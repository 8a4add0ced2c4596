//! Status, diff, log and blame.
