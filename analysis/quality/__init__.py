"""Checks that decide whether numbers from a scan can be trusted."""
