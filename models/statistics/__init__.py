"""The statistics of a validation report. Each takes weights, which carry the correction for censoring."""
