"""The verbs. They join data and mathematics, and build the results."""
