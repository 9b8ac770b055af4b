"""Encoders, which give words vectors."""
