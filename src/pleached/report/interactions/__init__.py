"""The summary, tables, figures and chapter of the search for interactions."""
