"""Profile and link to `Chamber`, `Source` and `Scanner`."""
