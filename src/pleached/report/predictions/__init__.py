"""What a model said of new samples, and how that fared."""
