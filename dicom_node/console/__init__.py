"""The web console, and the endpoints for monitoring."""
