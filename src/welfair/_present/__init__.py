"""Words, tables, charts and the report. Every figure comes from a result."""
