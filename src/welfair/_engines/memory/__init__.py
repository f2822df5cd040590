"""Files and frames, in Polars and NumPy."""
