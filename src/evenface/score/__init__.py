"""Embeddings in, scores or exact counts of scores out."""
