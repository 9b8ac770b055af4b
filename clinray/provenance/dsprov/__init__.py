"""The paper's method: word mover flows between clusters of words."""
