"""What the verbs find, as frozen data, and its JSON."""
