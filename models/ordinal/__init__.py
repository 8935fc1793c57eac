"""Training and validating models whose answer is a stage or a class."""
