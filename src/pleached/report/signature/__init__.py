"""The summary, tables, figures and chapter of the signature."""
