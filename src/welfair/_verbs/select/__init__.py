"""Choose who gets the places."""
