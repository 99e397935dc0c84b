"""One file a verb: its steps in order."""
