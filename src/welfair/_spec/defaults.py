"""Defaults that the verbs and the command line share. `welfair --help` must not wait for NumPy."""

MIN_GROUP = 30  # people
TOLERANCE = 0.01  # a difference of rates
