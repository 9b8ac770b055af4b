"""What is predicted. A task owns its labels and wording, names a kind of outcome, and knows only the plain tables."""
