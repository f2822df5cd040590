"""Each verb takes the data and a spec, and gives a result. None of them knows how it will be shown."""
