"""Measures what the plugin adds to the build of large kernels; see benchmarks/compile-time."""
