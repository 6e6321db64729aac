"""One module for each algorithm: its parameters, its state and its NumPy reference."""
