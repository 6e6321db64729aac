"""Stage 2: convert the blocks of a `Table` to validated numbers and labels."""
