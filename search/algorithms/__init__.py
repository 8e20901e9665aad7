"""Searches and sweeps, generic over domains and heuristics."""
