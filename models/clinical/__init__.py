"""Clinical data: what is known of a patient at the time of a scan, and the scores that follow from it."""
