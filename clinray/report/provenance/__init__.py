"""The report of `provenance`."""
