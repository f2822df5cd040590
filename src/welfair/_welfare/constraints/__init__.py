"""The best selection within a budget, or under a parity."""
