"""The best selection as alpha varies, and the searches along it."""
