"""From photos to aligned faces, embeddings and skin tone. Needs the extra `photos`."""
