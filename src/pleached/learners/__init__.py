"""Families of classifiers, each scoring its whole grid of settings from shared work."""
