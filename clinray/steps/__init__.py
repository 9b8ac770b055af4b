"""Notes, read in steps that a job runs on Ray Data, and a call from Python in its own process."""
