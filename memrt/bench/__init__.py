"""Benchmarks: attention against other libraries, and a model from text to answer. docs/benchmarks.md has the method."""
