"""Stage 1: read a file or a data frame as a `Table`, which yields blocks of cells."""
