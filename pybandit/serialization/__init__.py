"""The file format of saved objects."""
