"""The algorithms behind the selections. They know no welfare function."""
