"""`plan`: how large a test must be for its gate to pass."""
