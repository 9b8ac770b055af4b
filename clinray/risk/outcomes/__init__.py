"""The kinds of outcome. Each owns its loss, its scores and its columns of predictions."""
