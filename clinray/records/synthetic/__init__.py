"""A made-up hospital of any size, shaped like MIMIC-III. It shows that jobs run and how fast, never how accurate."""
