"""Resampling, and error estimates that respect it."""
