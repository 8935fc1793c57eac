"""Fitting: every step that looks at data is an estimator in one pipeline, so no fold can leak."""
