"""The public functions and result classes, which join a verb to its presentation."""
