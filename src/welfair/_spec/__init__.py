"""What the user asked for. Nothing here imports NumPy, so that `welfair --help` is quick."""
