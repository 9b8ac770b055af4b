"""Where each part of a discharge summary came from."""
