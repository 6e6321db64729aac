"""Reward distributions for simulations."""
