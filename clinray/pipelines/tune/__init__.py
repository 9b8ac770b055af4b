"""The job that searches for settings."""
