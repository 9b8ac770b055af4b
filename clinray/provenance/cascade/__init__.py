"""The default method: copied runs, then near copies, then shared terms, then an encoder."""
