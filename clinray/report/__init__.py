"""HTML and figures, made from the tables that the jobs write."""
