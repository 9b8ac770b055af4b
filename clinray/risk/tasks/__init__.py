"""What is predicted. A task owns its labels, loss, scores and wording, and knows only the plain tables."""
