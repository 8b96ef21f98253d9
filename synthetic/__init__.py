"""Experiments on generated images. See README.md in this folder."""
