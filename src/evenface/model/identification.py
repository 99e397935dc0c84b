"""What a search against a gallery gets wrong."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Identification:
    gallery_sizes: tuple[int, ...]
