"""Additive pattern databases, which only tile puzzles have: each move belongs to one tile."""
