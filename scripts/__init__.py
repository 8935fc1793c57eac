"""Scripts that make the project's generated files."""
