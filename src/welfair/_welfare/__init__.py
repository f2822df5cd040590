"""Welfare functions and their selection algorithms, on NumPy arrays."""
