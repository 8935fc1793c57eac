"""Organ labels from TotalSegmentator's networks."""
