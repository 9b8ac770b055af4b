"""Which stays are studied, which of their notes may be read, and how they are split."""
