"""From the user's rules to column expressions that any engine can run."""
