"""What an admission's notes and events hold, in time order: words, values, drugs, allergies and code status."""
