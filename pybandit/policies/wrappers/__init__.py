"""Policies that delegate to another policy."""
