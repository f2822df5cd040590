"""Alpha-fair selection among people who stay in Spark or DuckDB.

The engine only sorts people into bins by an approximate score. It sends back the totals of each bin, and then
the rows of the few bins around a cut-off, among which the exact code chooses.
"""
