"""Formulas, tables and networks that estimate the cost to go."""
