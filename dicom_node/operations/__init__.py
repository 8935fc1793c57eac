"""What an operator can do to a node, whether or not it is running."""
