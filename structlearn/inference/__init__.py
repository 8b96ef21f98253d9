"""Minimisers over plain arrays."""
