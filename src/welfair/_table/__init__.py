"""Read files and frames, resolve rules, check values and tally."""
