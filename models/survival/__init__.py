"""Training and judging the models of the time to death."""
