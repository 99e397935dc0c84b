"""The parts of `compare` that neither fit nor measure: its pairs, thresholds and recommendation."""
