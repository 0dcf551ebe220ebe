"""How a model's predictions fared, whether in cross-validation or on new samples."""
