"""Actual decisions beside the best selection: what was lost, at what cost, and how surely."""
