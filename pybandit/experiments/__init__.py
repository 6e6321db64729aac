"""Complete experiments: specs, experiment files, run records and the reproductions."""
