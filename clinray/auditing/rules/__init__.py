"""One rule to a file. Each takes the `Statements` of a chart, and yields flags."""
