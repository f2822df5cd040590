"""Findings in words. Each code has a function of that name, in the module for its topic."""
