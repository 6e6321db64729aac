"""Replay evaluation of learning policies."""
