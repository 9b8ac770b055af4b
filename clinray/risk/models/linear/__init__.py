"""What the baseline and the default model share: ridge regressions, calibrated on their out-of-fold scores."""
