"""Conformance checks for policies, and the parity check of the two backends."""
