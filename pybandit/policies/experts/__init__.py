"""Policies that follow expert advice."""
