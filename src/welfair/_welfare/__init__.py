"""Welfare functions and their selection algorithms: pure NumPy, with no input or output."""
