"""The benchmarks. README.md in this directory explains how to run and interpret them."""
