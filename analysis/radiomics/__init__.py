"""Radiomic features of labelled regions, with pyradiomics' names and values."""
