"""The report of a survival model."""
