"""The job that audits summaries."""
