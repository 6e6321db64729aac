"""The lowest layer: validation, limits, seeds and shared types."""
