"""From a cohort sheet to studies on disk, and on to a feature table."""
