"""Shared types, units, the clock and errors."""
