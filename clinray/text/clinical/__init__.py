"""Clinical language: concepts, their context, and quantities."""
