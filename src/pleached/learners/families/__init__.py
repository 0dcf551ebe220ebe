"""Each family, scoring its whole grid of settings on a fold. None imports scikit-learn."""
