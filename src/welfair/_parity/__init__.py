"""Rates, gaps, intervals and tests: functions of a table of counts."""
