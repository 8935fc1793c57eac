"""The nine regions that are outlined, measured and given to the models."""
