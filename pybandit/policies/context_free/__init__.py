"""Context-free (multi-armed bandit) policies."""
