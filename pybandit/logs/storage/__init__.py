"""Stage 3: spool the parsed columns, then encode the rows as compact records."""
