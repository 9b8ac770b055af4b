"""A summary's claims, the evidence for and against each, and both as a checker reads them."""
