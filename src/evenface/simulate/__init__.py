"""Simulated people, for the demo and for tests. Nothing here is evidence about a real system."""
