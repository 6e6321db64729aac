"""Policy comparisons: running, ranking and saving them."""
