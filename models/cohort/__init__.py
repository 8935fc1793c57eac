"""A cohort as a researcher describes it, and as a table of features."""
