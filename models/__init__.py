"""Numbers to risk: model bundles, scoring, training and validation."""
