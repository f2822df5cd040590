"""Words, tables, charts and the report. Nothing is computed here."""
