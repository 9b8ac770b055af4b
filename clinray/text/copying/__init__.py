"""Text that stands in an earlier note."""
