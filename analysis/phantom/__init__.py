"""A seeded synthetic abdominal CT with known outlines, for the demo and the tests."""
