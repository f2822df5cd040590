"""DuckDB and Spark, where the rows stay.

The engine only counts, or sorts people into bins by an approximate score. It sends back the totals of each bin, and
then the rows of the few bins around a cut-off, among which the exact code of `_welfare` chooses.
"""
