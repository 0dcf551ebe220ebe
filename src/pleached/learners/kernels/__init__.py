"""Compiled inner loops of the classifiers. They see arrays and scalars only."""
