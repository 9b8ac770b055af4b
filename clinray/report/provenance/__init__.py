"""The reports of `provenance` and `audit`."""
