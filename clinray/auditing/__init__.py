"""Flags: where a summary says what its chart does not."""
