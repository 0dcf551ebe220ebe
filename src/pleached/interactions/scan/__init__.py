"""Scoring every pair, triple or quadruple of some features, coarsely and very fast."""
