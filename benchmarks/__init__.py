"""Timings beside peers, and accuracy on public data. See docs/speed.md and docs/results.md."""
