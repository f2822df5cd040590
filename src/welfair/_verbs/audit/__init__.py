"""Audit decisions that have been made."""
