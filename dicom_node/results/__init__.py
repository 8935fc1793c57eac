"""One typed result, and the objects that render it."""
