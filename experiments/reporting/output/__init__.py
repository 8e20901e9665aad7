"""A report's tables, figures and files."""
