"""The command line: flags in, a verb called, a result shown."""
