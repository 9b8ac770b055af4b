"""The plain tables, one reader per source, and the synthetic hospital."""
