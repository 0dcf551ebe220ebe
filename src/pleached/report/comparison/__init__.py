"""The summary, tables, figures and chapter of the comparison of models."""
