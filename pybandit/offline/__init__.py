"""Off-policy evaluation on logged bandit feedback: replay, estimators and a fitted simulator."""
