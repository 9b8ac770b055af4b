"""clinray from Python, with no Ray started."""
