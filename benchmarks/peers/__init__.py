"""Independent programs that the benchmarks race and the tests check against."""
