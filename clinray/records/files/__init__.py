"""Files on any storage, and their cells as values."""
