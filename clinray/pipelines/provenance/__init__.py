"""The job that traces summaries."""
