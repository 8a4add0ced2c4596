//! Transactions, patches and undo.
