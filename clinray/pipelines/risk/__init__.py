"""The jobs that predict outcomes: `prepare`, `train`, `compare` and `predict`."""
