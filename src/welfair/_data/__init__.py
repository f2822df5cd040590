"""Read files and frames, resolve rules, check values and tally. Only this code knows an engine."""
