"""From a file or a frame to a checked `Table`, its tally, and the table written back."""
