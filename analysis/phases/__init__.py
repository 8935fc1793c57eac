"""Contrast phases: telling them apart, and laying one over another."""
