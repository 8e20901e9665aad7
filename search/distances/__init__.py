"""Exact distances to the goal, by backward search."""
