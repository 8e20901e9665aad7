"""Compiled data structures that the algorithms share."""
