"""Fits, stores and applies mitigations. A method is one file and one line of `methods.METHODS`."""
