"""Fitted models as plain data, with the little code that applies them. None of it needs a training library."""
