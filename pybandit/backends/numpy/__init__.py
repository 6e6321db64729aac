"""The NumPy backend, which steps each policy's reference implementation."""
