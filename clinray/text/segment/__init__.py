"""Tokens, sentences and sections, with offsets into the raw note."""
