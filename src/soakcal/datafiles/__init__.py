"""Read users' own tables of data."""
