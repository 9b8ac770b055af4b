"""Links held against known ones, and the paper's tables."""
