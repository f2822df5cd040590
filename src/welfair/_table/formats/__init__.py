"""Open a file or a frame as a `Source`."""
