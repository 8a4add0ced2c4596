//! A throwaway project with real programs, for tests and benchmarks.
