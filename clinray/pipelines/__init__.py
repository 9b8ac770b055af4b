"""One module per job, with the Ray and MLflow plumbing that they share."""
