//! Benchmarks against the programs that agents would run instead.
