"""Each result as an outline of sections, which every medium lays out in its own way."""
