"""Tokens, sentences, sections and encoders. All keep character offsets into the raw note."""
