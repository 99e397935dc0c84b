"""Scores in, rates and disparities with intervals out."""
