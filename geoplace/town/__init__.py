"""A generated town with known truth, for the demo, the tests and the benchmarks. Everything follows from a seed."""
