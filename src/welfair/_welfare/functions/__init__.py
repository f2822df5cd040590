"""The social welfare functions, each with its exact selection."""
