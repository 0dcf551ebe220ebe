"""Generalised linear models held as cross-products, and the score test of a further term."""
