"""One reader for each source, all of which give the plain tables."""
