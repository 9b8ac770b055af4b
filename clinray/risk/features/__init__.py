"""Stays as tokens, and what is fitted on them before a model is."""
