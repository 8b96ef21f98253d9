"""Max-margin structured learning with a user in the loop."""
