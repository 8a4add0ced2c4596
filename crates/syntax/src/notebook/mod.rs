//! Jupyter notebooks in format 4, as cells.

pub(crate) mod cells;
pub(crate) mod edit;
pub(crate) mod name;
pub(crate) mod outputs;
mod strings;
