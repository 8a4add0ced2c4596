pub(crate) use parallel::{Batches, run};
