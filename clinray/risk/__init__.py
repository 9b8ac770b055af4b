"""What will happen to this patient: cohorts, splits, features, models and their scores."""
