"""Simulated raters and voices, for the demos, the tests and the benchmarks."""
