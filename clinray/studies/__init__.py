"""A study of an outcome, from a source to its scores. The jobs and the calls from Python share all of it."""
