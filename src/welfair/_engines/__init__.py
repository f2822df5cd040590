"""Where the rows are held: in memory, or in DuckDB or Spark. `interface` is all that the verbs see."""
